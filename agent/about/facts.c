/* SPDX-License-Identifier: MIT */
#include "agent/about/facts.h"

#include <stdarg.h>

#include "daemon/common/machine.h"
#include "daemon/common/text.h"

void fact_put(cJSON *object, const char *key, cJSON *value) {
    if (!(cJSON_HasObjectItem(object, key) ? cJSON_ReplaceItemInObject(object, key, value)
                                           : cJSON_AddItemToObject(object, key, value)))
        cJSON_Delete(value);
}

void fact_set(cJSON *object, const char *key, const char *text) {
    char escaped[PATH_MAX];

    text_escape(escaped, sizeof(escaped), text ?: "");

    /* Firmware pads its strings with spaces. */
    for (size_t length = strlen(escaped); length > 0 && escaped[length - 1] == ' ';)
        escaped[--length] = '\0';
    fact_put(object, key, escaped[0] ? cJSON_CreateString(escaped) : cJSON_CreateNull());
}

void fact_format(cJSON *object, const char *key, const char *format, ...) {
    char text[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    fact_set(object, key, text);
}

void fact_read(cJSON *object, const char *key, const char *directory, const char *name) {
    char text[256];

    machine_read_field(directory, name, "", text, sizeof(text));
    fact_set(object, key, text);
}

void fact_copy(cJSON *object, const cJSON *from, const char *const *keys) {
    for (; *keys; keys++)
        fact_put(object, *keys,
                 cJSON_Duplicate(cJSON_GetObjectItem(from, *keys), true) ?: cJSON_CreateNull());
}
