/* SPDX-License-Identifier: MIT */
/* Asks a question in a child process, because what answers it may crash or hang. */
#pragma once

#include <cjson/cJSON.h>

/* Fills @answer. Gives NULL, or the words for why it could not. The child ends right after it, so
 * it need release nothing. */
typedef const char *Query(cJSON *answer, const char *subject);

/* The answer, for the caller to delete. Its "problem" is null, or says what went wrong. */
cJSON *isolate(Query *query, const char *subject);
