/* SPDX-License-Identifier: MIT */
/* The commands auto, ignore, unignore and reload control which programs auto-detect watches. */
#include <string.h>

#include "agent/cli/command.h"
#include "agent/client/link.h"
#include "agent/report/json.h"
#include "daemon/common/text.h"

#define LINE_COLUMNS 80

int command_auto(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *properties = NULL;
    _cleanup_(link_close) Link link = {};
    const char *word = invocation->operands[0];

    if (word && strcasecmp(word, "on") != 0 && strcasecmp(word, "off") != 0)
        return usage_error("auto", "auto takes on or off, not \"%s\"", word);

    if (link_start_system(&link, why) < 0 ||
        (word && link_set_auto(&link, strcasecmp(word, "on") == 0, why) < 0) ||
        link_get_properties(&link, &properties, why) < 0)
        return -ECANCELED;

    bool on = cJSON_IsTrue(cJSON_GetObjectItem(properties, "AutoDetect"));
    if (invocation->json) {
        cJSON *state = cJSON_CreateObject();

        cJSON_AddBoolToObject(state, "auto", on);
        return json_write(state, stdout, why);
    }
    printf("Auto-detect is %s for your programs.\n", on ? "on" : "off");
    return 0;
}

static bool is_rule_of(const cJSON *rule, const char *source, bool ignore) {
    return json_is(rule, "source", source) &&
           cJSON_IsTrue(cJSON_GetObjectItem(rule, "ignore")) == ignore;
}

static void print_patterns(const cJSON *rules, const char *source, bool ignore,
                           const char *heading) {
    int column = 0;

    FOREACH_JSON (rule, rules) {
        const char *pattern = json_string(rule, "pattern");
        int width = text_width(pattern);

        if (!is_rule_of(rule, source, ignore))
            continue;
        if (column == 0)
            printf("%s:", heading);
        else
            putchar(',');
        if (column == 0 || column + width + 2 >= LINE_COLUMNS) {
            fputs("\n ", stdout);
            column = 0;
        }
        printf(" %s", pattern);
        column += width + 2;
    }
    if (column)
        putchar('\n');
}

static void print_rules(const cJSON *rules) {
    print_patterns(rules, "user", true, "Ignored by you");
    print_patterns(rules, "user", false, "Unignored by you (overrides the lists below)");
    print_patterns(rules, "configuration", true, "Ignored by the daemon's configuration");
    print_patterns(rules, "configuration", false,
                   "Unignored by the configuration (overrides the list below)");
    print_patterns(rules, "built-in", true, "Ignored by default");
}

/* Lists the programs that are still watched, so that the user notices a mistyped name. */
static int print_still_watched(Link *link, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *programs = NULL;
    char list[400] = "";

    if (link_call(link, "ListPrograms", &programs, why) < 0)
        return -ECANCELED;
    FOREACH_JSON (program, programs)
        if (json_string(program, "via")[0] && json_number(program, "uid") == geteuid())
            text_list_add(list, sizeof(list), "%s", json_string(program, "name"));
    if (list[0])
        printf("Still watched: %s.\n", list);
    return 0;
}

static int change_rules(const Invocation *invocation, bool ignore, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *rules = NULL;
    _cleanup_(link_close) Link link = {};
    const char *pattern = invocation->operands[0];
    char escaped[PROCESS_PATH_SIZE], path[PATH_MAX];

    /* The daemon matches a pattern against the real path of an executable. */
    if (pattern && strchr(pattern, '/') && realpath(pattern, path))
        pattern = path;
    text_escape(escaped, sizeof(escaped), pattern ?: "-");
    if (!escaped[0] || strlen(escaped) >= PROCESS_NAME_SIZE)
        return usage_error(invocation->command, "a name must be 1 to %d bytes long",
                           PROCESS_NAME_SIZE - 1);
    if (link_start_system(&link, why) < 0)
        return reason_set(why, REASON_DAEMON_NOT_RUNNING,
                          "only the daemon can read or change the ignore list");
    if ((pattern && link_set_ignored(&link, pattern, ignore, why) < 0) ||
        link_call(&link, "ListRules", &rules, why) < 0)
        return -ECANCELED;

    if (invocation->json)
        return json_write(TAKE(rules), stdout, why);
    if (!pattern) {
        print_rules(rules);
        return 0;
    }

    printf("Auto-detect %s your programs %s %s.\n", ignore ? "ignores" : "watches",
           pattern[strspn(pattern, "0123456789")] ? "called" : "with the Steam app id", escaped);
    return ignore ? print_still_watched(&link, why) : 0;
}

int command_ignore(const Invocation *invocation, Reason *why) {
    return change_rules(invocation, true, why);
}

int command_unignore(const Invocation *invocation, Reason *why) {
    return change_rules(invocation, false, why);
}

int command_reload(const Invocation *invocation, Reason *why) {
    _cleanup_(link_close) Link link;

    if (link_open_system(&link, why) < 0 || link_call(&link, "Reload", NULL, why) < 0)
        return -ECANCELED;
    fputs("gfxmond has read its configuration again.\n", stderr);
    return 0;
}
