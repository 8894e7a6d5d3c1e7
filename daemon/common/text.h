/* SPDX-License-Identifier: MIT */
/* Text that comes from users, and text made for them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "daemon/common/macros.h"

/* Each program calls this first. Text is UTF-8 and numbers have a point, whatever the locale. */
void text_init(void);

/* Copies @text as one line of printable UTF-8, fit for a terminal, the log and the bus: other bytes
 * become \n, \t or \xNN. Escaping twice changes nothing. What does not fit is cut off whole. */
void text_escape(char *out, size_t size, const char *text);

/* All of it, for the caller to free; or NULL. */
char *text_escape_copy(const char *text);

/* The same for a text of any length, which keeps its tabs and the ends of its lines. */
void text_write_lines(const char *text, FILE *out);

/* Whether @name fits the shell @pattern, or is the same text, in any letter case. */
bool text_matches(const char *pattern, const char *name);

/* Adds an item to the string @list, after a comma if it is not the first. */
void text_list_add(char *list, size_t size, const char *format, ...) _printf_(3);

/* The terminal columns that escaped text takes. */
int text_width(const char *text);

/* Reads a decimal number from 0 to @max that is all of @text. */
bool text_to_number(const char *text, uint64_t max, uint64_t *number);

/* RFC 3339 in the local zone, to the millisecond. */
#define TEXT_TIME_SIZE 40
void text_from_time(char out[TEXT_TIME_SIZE], int64_t realtime_ns);

/* The ending of a noun of which there are so many. */
#define PLURAL(count) ((count) == 1 ? "" : "s")
