/* SPDX-License-Identifier: MIT */
/* Runs a query in a child process with a time limit, because the driver or the bus that it asks may
 * crash or hang. */
#pragma once

#include <cjson/cJSON.h>

/* A query fills @answer and returns NULL, or returns why it could not. The child exits right
 * afterwards, so a query need not free anything. */
typedef const char *Query(cJSON *answer, const char *subject);

/* Returns the answer for the caller to delete. Its "problem" is null, or says what went wrong. */
cJSON *isolate(Query *query, const char *subject);
