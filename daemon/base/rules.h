/* SPDX-License-Identifier: MIT */
/* A list of names for auto-detect to ignore, or to watch after all. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define RULE_PATTERN_SIZE 256
#define RULES_MAX 256

typedef struct Rule {
    char pattern[RULE_PATTERN_SIZE]; /* escaped, as names are */
    bool ignore;
} Rule;

typedef struct Rules {
    Rule *items;
    size_t count;
} Rules;

void rules_clear(Rules *rules);

/* Makes this the last rule, in place of any with the same pattern. Fails with -E2BIG. */
int rules_set(Rules *rules, const char *pattern, bool ignore);

/* Whether there was a rule to ignore @pattern. */
bool rules_remove_ignore(Rules *rules, const char *pattern);

/* The last rule that fits one of @names, which end in NULL. Or NULL. */
const Rule *rules_match(const Rules *rules, const char *const *names);
bool rule_fits(const char *pattern, const char *const *names);
