/* SPDX-License-Identifier: MIT */
/* auto, ignore, unignore and reload: which programs auto-detect watches. */
#include <string.h>

#include "agent/cli/command.h"
#include "agent/client/link.h"
#include "agent/export/json.h"
#include "daemon/common/text.h"

#define LINE_COLUMNS 80

int command_auto(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *properties = NULL;
    _cleanup_(link_close) Link link = {};
    const char *word = invocation->words[0];

    if (word && strcasecmp(word, "on") != 0 && strcasecmp(word, "off") != 0)
        return usage_error("auto", "auto takes on or off, not \"%s\"", word);

    if (link_open_system(&link, why) < 0 ||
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
    return strcmp(json_string(rule, "source"), source) == 0 &&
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
    print_patterns(rules, "user", false, "Watched for you, whatever follows");
    print_patterns(rules, "configuration", true, "Ignored by the daemon's configuration");
    print_patterns(rules, "configuration", false, "Watched by the configuration, whatever follows");
    print_patterns(rules, "built-in", true, "Ignored by default");
}

static int change_rules(const Invocation *invocation, bool ignore, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *rules = NULL;
    _cleanup_(link_close) Link link = {};
    const char *pattern = invocation->words[0];
    char escaped[PROCESS_PATH_SIZE];

    text_escape(escaped, sizeof(escaped), pattern ?: "-");
    if (!escaped[0] || strlen(escaped) >= PROCESS_NAME_SIZE)
        return usage_error(invocation->command, "a name has 1 to %d bytes", PROCESS_NAME_SIZE - 1);
    if (link_open_system(&link, why) < 0 ||
        (pattern && link_set_ignored(&link, pattern, ignore, why) < 0) ||
        link_call(&link, "ListRules", &rules, why) < 0)
        return -ECANCELED;

    if (invocation->json)
        return json_write(TAKE(rules), stdout, why);
    if (!pattern)
        print_rules(rules);
    else if (ignore)
        printf("Auto-detect leaves your programs called %s alone. `gfxmon unignore` undoes this.\n",
               escaped);
    else
        printf("Auto-detect watches your programs called %s.\n", escaped);
    return 0;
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
