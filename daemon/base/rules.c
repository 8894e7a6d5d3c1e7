/* SPDX-License-Identifier: MIT */
#include "daemon/base/rules.h"

#include <string.h>

#include "daemon/common/text.h"

void rules_clear(Rules *rules) {
    free(rules->items);
    *rules = (Rules){};
}

static Rule *find(const Rules *rules, const char *pattern) {
    char escaped[RULE_PATTERN_SIZE];

    text_escape(escaped, sizeof(escaped), pattern);
    FOREACH_ARRAY (rule, rules->items, rules->count)
        if (strcasecmp(rule->pattern, escaped) == 0)
            return rule;
    return NULL;
}

static void take_out(Rules *rules, Rule *rule) {
    memmove(rule, rule + 1, (rules->items + --rules->count - rule) * sizeof(*rule));
}

int rules_set(Rules *rules, const char *pattern, bool ignore) {
    Rule *rule = find(rules, pattern);

    if (rule)
        take_out(rules, rule);
    if (rules->count == RULES_MAX)
        return -E2BIG;
    if (!(rule = ARRAY_APPEND(rules->items, rules->count)))
        return -ENOMEM;
    text_escape(rule->pattern, sizeof(rule->pattern), pattern);
    rule->ignore = ignore;
    return 0;
}

bool rules_remove_ignore(Rules *rules, const char *pattern) {
    Rule *rule = find(rules, pattern);

    if (!rule || !rule->ignore)
        return false;
    take_out(rules, rule);
    return true;
}

bool rule_fits(const char *pattern, const char *const *names) {
    for (; *names; names++)
        if (**names && text_matches(pattern, *names))
            return true;
    return false;
}

const Rule *rules_match(const Rules *rules, const char *const *names) {
    for (size_t i = rules->count; i-- > 0;)
        if (rule_fits(rules->items[i].pattern, names))
            return &rules->items[i];
    return NULL;
}
