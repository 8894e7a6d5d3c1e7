/* SPDX-License-Identifier: MIT */
/* A list of rules. Each is a pattern of names that auto-detect is to ignore, or to watch in spite
 * of an earlier rule. The last rule that matches wins. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define RULE_PATTERN_SIZE 256
#define RULES_MAX 256

typedef struct Rule {
    char pattern[RULE_PATTERN_SIZE]; /* escaped, like the names that it is matched with */
    bool ignore;
} Rule;

typedef struct Rules {
    Rule *items;
    size_t count;
} Rules;

void rules_clear(Rules *rules);

/* Appends a rule, and removes any with the same pattern. Fails with -E2BIG if the list is full. */
int rules_set(Rules *rules, const char *pattern, bool ignore);

/* Removes the rule to ignore @pattern, and returns whether there was one. */
bool rules_remove_ignore(Rules *rules, const char *pattern);

/* Returns the last rule that matches one of @names, or NULL. The array @names ends in NULL. */
const Rule *rules_match(const Rules *rules, const char *const *names);
bool rule_fits(const char *pattern, const char *const *names);
