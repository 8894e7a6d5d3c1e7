/* SPDX-License-Identifier: MIT */
#include "daemon/config.h"

#include <ctype.h>
#include <ini.h>
#include <stddef.h>
#include <string.h>

#include "daemon/common/log-file.h"
#include "daemon/common/paths.h"
#include "daemon/common/text-file.h"

typedef struct ValueType {
    bool (*parse)(const char *text, void *value);
    const char *expected;
    bool is_list; /* it sees to its own quotes and comments */
} ValueType;

typedef struct Parser {
    Config *config;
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

static bool has_lookalike(const char *name) {
    static const char *const characters[] = {"\u00a0", "“", "”", "„", "‘"};

    FOREACH_ARRAY (character, characters, COUNT_OF(characters))
        if (strstr(name, *character))
            return true;
    return false;
}

/* A space outside quotes could be between two names or within one, and a semicolon could be between
 * two or begin a comment. */
static bool parse_names(const char *text, Rules *rules, bool ignore) {
    char name[INI_MAX_LINE];

    while (*(text += strspn(text, " \t,")) && *text != '#') {
        const char *quote = *text == '"' ? "\"" : *text == '\'' ? "'" : "";
        size_t length = strcspn(text += strlen(quote), quote[0] ? quote : " \t,;");

        FORMAT(name, "%.*s", (int)length, text);
        if (quote[0] ? !text[length] : has_lookalike(name))
            return false;
        text += length + strlen(quote);
        text += strspn(text, " \t");
        if (!strchr(",#", *text) && !(quote[0] && *text == quote[0]))
            return false;
        if (name[0] && rules_set(rules, name, ignore) < 0)
            return false;
    }
    return true;
}

static bool parse_ignored(const char *text, void *rules) {
    return parse_names(text, rules, true);
}

static bool parse_watched(const char *text, void *rules) {
    return parse_names(text, rules, false);
}

#define NAMES                                                                                   \
    "up to 256 names with commas between them, and with straight quotes around any that has a " \
    "space or a no-break space"
static const ValueType ignored_type = {parse_ignored, NAMES, .is_list = true};
static const ValueType watched_type = {parse_watched, NAMES, .is_list = true};
static const ValueType boolean_type = {parse_boolean, "yes or no"};
static const ValueType size_type = {parse_size, "a whole number with K, M, G or T, such as 500M"};

static const struct {
    const char *section, *key;
    const ValueType *type;
    size_t offset;
} keys[] = {
    {"Detect", "Auto", &boolean_type, offsetof(Config, auto_detect)},
    {"Detect", "Ignore", &ignored_type, offsetof(Config, rules)},
    {"Detect", "Watch", &watched_type, offsetof(Config, rules)},
    {"Probes", "AllowRemoteFiles", &boolean_type, offsetof(Config, allow_remote_files)},
    {"Captures", "MaxSizePerUser", &size_type, offsetof(Config, capture_bytes_per_user)},
    {"Log", "MaxSize", &size_type, offsetof(Config, log_bytes)},
};

void config_init(Config *config) {
    *config = (Config){
        .state_directory = DEFAULT_STATE_DIRECTORY,
        .log_directory = DEFAULT_LOG_DIRECTORY,
        .auto_detect = true,
        .capture_bytes_per_user = UINT64_C(4) << 30,
        .log_bytes = LOG_SIZE_DEFAULT,
    };
}

void config_finish(Config *config) {
    rules_clear(&config->rules);
}

void config_adopt(Config *config, Config *fresh) {
    config->auto_detect = fresh->auto_detect;
    config->allow_remote_files = fresh->allow_remote_files;
    config->capture_bytes_per_user = fresh->capture_bytes_per_user;
    config->log_bytes = fresh->log_bytes;
    rules_clear(&config->rules);
    config->rules = TAKE_AS(fresh->rules, (Rules){});
}

/* inih takes an indented line for the rest of the value above, and splits a long one in two. */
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

    /* inih knows no quotes, and ends a value at " ;" only. */
    const char *start = value + (value[0] == '"');
    FORMAT(word, "%.*s", (int)strcspn(start, "#\""), start);
    for (char *end = strchr(word, '\0'); end > word && isspace((unsigned char)end[-1]);)
        *--end = '\0';

    FORMAT(parser->problem, "there is no key \"%s\"", name);
    FOREACH_ARRAY (key, keys, COUNT_OF(keys)) {
        const char *text = key->type->is_list ? value : word;

        if (strcasecmp(name, key->key) != 0)
            continue;
        if (strcasecmp(section, key->section) != 0)
            FORMAT(parser->problem, "%s belongs under [%s]", key->key, key->section);
        else if (!key->type->parse(text, (char *)parser->config + key->offset))
            FORMAT(parser->problem, "%s must be %s, not \"%s\"", key->key, key->type->expected,
                   text);
        else
            return true;
    }
    parser->problem_line = parser->line;
    return false;
}

int config_read(Config *config, Reason *why) {
    const char *name = config->file ?: DEFAULT_CONFIG_FILE;
    _cleanup_(fclosep) FILE *file = fopen(name, "re");
    char text[TEXT_FILE_SIZE];

    if (!file && !config->file && errno == ENOENT)
        return 0;
    if (!file)
        return reason_set_errno(why, REASON_BAD_CONFIG, errno, "%s", name);
    if (text_file_read(file, name, text, REASON_BAD_CONFIG, why) < 0)
        return -ECANCELED;

    Parser parser = {.config = config, .rest = text};
    int line = ini_parse_stream(next_line, &parser, on_setting, &parser) ?: parser.problem_line;
    if (line == 0)
        return 0;
    return reason_set(why, REASON_BAD_CONFIG, "%s, line %d: %s", name, line,
                      line == parser.problem_line ? parser.problem
                                                  : "it is neither [Section] nor Key=value");
}
