/* SPDX-License-Identifier: MIT */
#include "daemon/common/ini-file.h"

#include <ctype.h>
#include <ini.h>
#include <stdint.h>
#include <string.h>

#include "daemon/common/text-file.h"

_Static_assert(INI_FILE_LINE_SIZE == INI_MAX_LINE, "inih was built with another limit");

typedef struct Parser {
    const IniKey *keys;
    void *object;
    char *rest;
    int line, problem_line;
    char problem[400];
} Parser;

static bool parse_boolean(const char *text, void *value) {
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0) {
            *(_Atomic bool *)value = i % 2;
            return true;
        }
    return false;
}

static bool parse_size(const char *text, void *value) {
    static const char units[] = "KMGT";
    char *end;
    uint64_t number = strtoull(text, &end, 10);

    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (!isdigit((unsigned char)text[0]) || !unit || number == 0 || number > 1000000)
        return false;
    if (end[1] && strcasecmp(end + 1, "B") != 0 && strcasecmp(end + 1, "iB") != 0)
        return false;

    *(_Atomic uint64_t *)value = number << (10 * (unit - units + 1));
    return true;
}

const ValueType ini_boolean = {parse_boolean, "yes or no"};
const ValueType ini_size = {parse_size, "a whole number with K, M, G or T, such as 500M"};

/*
 * Feeds inih one line at a time. By itself it would take an indented line for the rest of the value
 * above, and split a long line in two.
 */
static char *next_line(char *out, int size, void *data) {
    Parser *parser = data;
    const char *line = parser->problem_line ? NULL : strsep(&parser->rest, "\n");

    if (!line)
        return NULL;
    parser->line++;
    line += strspn(line, " \t");
    if (snprintf(out, size, "%s", line) >= size && !strchr("#;", line[0])) {
        parser->problem_line = parser->line;
        FORMAT(parser->problem, "it is longer than %d bytes", size - 1);
        return NULL;
    }
    return out;
}

static int on_setting(void *data, const char *section, const char *name, const char *value) {
    Parser *parser = data;
    char word[INI_MAX_LINE];

    /* inih knows no quotes, and ends a value only at " ;". So quotes and "#" are handled here. */
    const char *start = value + (value[0] == '"');
    FORMAT(word, "%.*s", (int)strcspn(start, "#\""), start);
    for (char *end = strchr(word, '\0'); end > word && isspace((unsigned char)end[-1]);)
        *--end = '\0';

    FORMAT(parser->problem, "there is no key \"%s\"", name);
    for (const IniKey *key = parser->keys; key->key; key++) {
        const char *text = key->type->is_list ? value : word;

        if (strcasecmp(name, key->key) != 0)
            continue;
        if (strcasecmp(section, key->section) != 0)
            FORMAT(parser->problem, "%s belongs under [%s]", key->key, key->section);
        else if (!key->type->parse(text, (char *)parser->object + key->offset))
            FORMAT(parser->problem, "%s must be %s, not \"%s\"", key->key, key->type->expected,
                   text);
        else
            return true;
    }
    parser->problem_line = parser->line;
    return false;
}

int ini_file_read(const char *name, bool required, const IniKey *keys, void *object, Reason *why) {
    _cleanup_(fclosep) FILE *file = fopen(name, "re");
    char text[TEXT_FILE_SIZE];

    if (!file && !required && errno == ENOENT)
        return 0;
    if (!file)
        return reason_set_errno(why, REASON_BAD_CONFIG, errno, "%s", name);
    if (text_file_read(file, name, text, REASON_BAD_CONFIG, why) < 0)
        return -ECANCELED;

    Parser parser = {keys, object, text};
    int line = ini_parse_stream(next_line, &parser, on_setting, &parser) ?: parser.problem_line;
    if (line == 0)
        return 0;
    return reason_set(why, REASON_BAD_CONFIG, "%s, line %d: %s", name, line,
                      line == parser.problem_line ? parser.problem
                                                  : "it is neither [Section] nor Key=value");
}
