/* SPDX-License-Identifier: MIT */
#include "daemon/common/variables.h"

#include <string.h>

#include "daemon/common/text.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

#define VARIABLE_NAME(variable, name) name,
const char *const variable_names[] = {GRAPHICS_VARIABLES(VARIABLE_NAME)};

const char *variables_words(char out[VARIABLES_WORDS_SIZE], const Variables *variables) {
    out[0] = '\0';
    for (Variable variable = 0; variable < VARIABLE_COUNT; variable++)
        if (variables->values[variable][0])
            text_list_add(out, VARIABLES_WORDS_SIZE, "%s=%s", variable_names[variable],
                          variables->values[variable]);
    return out;
}

void variables_set(Variables *variables, Variable variable, const char *value) {
    size_t length = value ? strnlen(value, VARIABLE_VALUE_SIZE) : VARIABLE_VALUE_SIZE;

    memset(variables->values[variable], 0, VARIABLE_VALUE_SIZE);
    if (length < VARIABLE_VALUE_SIZE && strspn(value, WORD_CHARACTERS) == length)
        memcpy(variables->values[variable], value, length);
}
