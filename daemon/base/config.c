/* SPDX-License-Identifier: MIT */
#include "daemon/base/config.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "daemon/common/log-file.h"
#include "daemon/common/paths.h"

#define DAY_S INT64_C(86400)

/* Word processors and web pages put these in place of spaces and straight quotes. */
static bool has_lookalike(const char *name) {
    static const char *const characters[] = {"\u00a0", "“", "”", "„", "‘"};

    FOREACH_ARRAY (character, characters, COUNT_OF(characters))
        if (strstr(name, *character))
            return true;
    return false;
}

/* Parses names with commas between them. Ambiguous text is refused: a space outside quotes could
 * separate two names or be part of one, and a semicolon could separate two or begin a comment. */
static bool parse_names(const char *text, Rules *rules, bool ignore) {
    char name[INI_FILE_LINE_SIZE];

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

/* node-exporter reads only .prom files. Demanding one keeps a typo from replacing any other. */
static bool parse_text_file(const char *text, void *path) {
    snprintf(path, INI_FILE_LINE_SIZE, "%s", text);
    return !text[0] || (fnmatch("/*.prom", text, 0) == 0 && !has_lookalike(text));
}

#define NAMES                                                                                   \
    "up to 256 names with commas between them, and with straight quotes around any that has a " \
    "space or a no-break space"
static const ValueType ignored_type = {parse_ignored, NAMES, .is_list = true};
static const ValueType watched_type = {parse_watched, NAMES, .is_list = true};
static const ValueType text_file_type = {parse_text_file,
                                         "a path that begins with / and ends in .prom"};

static bool parse_age(const char *text, void *seconds) {
    char unit[8], rest;
    unsigned days;

    if (strcasecmp(text, "never") == 0)
        *(int64_t *)seconds = INT64_MAX;
    else if (isdigit((unsigned char)text[0]) &&
             sscanf(text, "%5u %7s %c", &days, unit, &rest) == 2 && days > 0 &&
             fnmatch("d?(ay?(s))", unit, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        *(int64_t *)seconds = days * DAY_S;
    else
        return false;
    return true;
}

static const ValueType age_type = {parse_age, "a whole number of days, such as 30d, or never"};

static const IniKey keys[] = {
    {"Detect", "Auto", &ini_boolean, offsetof(Config, auto_detect)},
    {"Detect", "Ignore", &ignored_type, offsetof(Config, rules)},
    {"Detect", "Watch", &watched_type, offsetof(Config, rules)},
    {"Probes", "AllowRemoteFiles", &ini_boolean, offsetof(Config, allow_remote_files)},
    {"Captures", "MaxSizePerUser", &ini_size, offsetof(Config, capture_bytes_per_user)},
    {"Captures", "MaxSizePerCapture", &ini_size, offsetof(Config, capture_bytes)},
    {"Captures", "MaxAge", &age_type, offsetof(Config, capture_age_s)},
    {"Log", "MaxSize", &ini_size, offsetof(Config, log_bytes)},
    {"Log", "Debug", &ini_boolean, offsetof(Config, debug)},
    {"Metrics", "TextFile", &text_file_type, offsetof(Config, metrics_file)},
    {"Metrics", "Programs", &watched_type, offsetof(Config, metrics_programs)},
    {},
};

void config_init(Config *config) {
    *config = (Config){
        .state_directory = DEFAULT_STATE_DIRECTORY,
        .log_directory = DEFAULT_LOG_DIRECTORY,
        .auto_detect = true,
        .capture_bytes = UINT64_C(512) << 20,
        .capture_bytes_per_user = UINT64_C(4) << 30,
        .capture_age_s = 90 * DAY_S,
        .log_bytes = LOG_SIZE_DEFAULT,
    };
}

void config_finish(Config *config) {
    rules_clear(&config->rules);
    rules_clear(&config->metrics_programs);
}

void config_adopt(Config *config, Config *fresh) {
    config->auto_detect = fresh->auto_detect;
    config->allow_remote_files = fresh->allow_remote_files;
    config->capture_bytes = fresh->capture_bytes;
    config->capture_bytes_per_user = fresh->capture_bytes_per_user;
    config->capture_age_s = fresh->capture_age_s;
    config->log_bytes = fresh->log_bytes;
    config->debug = fresh->debug;
    COPY_STRING(config->metrics_file, fresh->metrics_file);
    config_finish(config);
    config->rules = TAKE_AS(fresh->rules, (Rules){});
    config->metrics_programs = TAKE_AS(fresh->metrics_programs, (Rules){});
}

int config_read(Config *config, Reason *why) {
    return ini_file_read(config->file ?: DEFAULT_CONFIG_FILE, config->file, keys, config, why);
}
