/* SPDX-License-Identifier: MIT */
/* Helpers for text: making text from users safe to show, matching names, and formatting. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "daemon/common/macros.h"

/*
 * Every program calls this first. Whatever the locale, text is UTF-8 and numbers have a decimal
 * point.
 */
void text_init(void);

/*
 * Copies @text as one line of printable UTF-8, which is safe for a terminal, the log and the bus.
 * Other bytes become \n, \t or \xNN. Escaping twice changes nothing, and a character that does not
 * fit is left out whole.
 */
void text_escape(char *out, size_t size, const char *text);

/* Returns an escaped copy of all of @text for the caller to free, or NULL. */
char *text_escape_copy(const char *text);

/* Writes @text of any length, escaped, but with its tabs and line breaks kept. */
void text_write_lines(const char *text, FILE *out);

/* Returns whether @name matches the shell @pattern or equals it, in any letter case. */
bool text_matches(const char *pattern, const char *name);

/* Compares like strcasecmp(), but knows the letters of all alphabets. */
int text_compare_caseless(const char *a, const char *b);

bool text_ends_with(const char *text, const char *end);

/* Appends an item to the string @list, after a comma unless it is the first. */
void text_list_add(char *list, size_t size, const char *format, ...) _printf_(3);

/* Returns how many terminal columns the escaped @text takes. */
int text_width(const char *text);

/* Parses all of @text as a decimal number from 0 to @max. */
bool text_to_number(const char *text, uint64_t max, uint64_t *number);

/* Formats a time as RFC 3339 in the local zone, to the millisecond. */
#define TEXT_TIME_SIZE 40
void text_from_time(char out[TEXT_TIME_SIZE], int64_t realtime_ns);

/* The plural ending of a noun, for @count things. */
#define PLURAL(count) ((count) == 1 ? "" : "s")

/* These format a figure in the unit that suits its size, or as "-" for NAN. Both return @out. */
#define UNIT_TEXT_SIZE 48

const char *units_of_time(char out[UNIT_TEXT_SIZE], double ns);
const char *units_of_bytes(char out[UNIT_TEXT_SIZE], double bytes);
