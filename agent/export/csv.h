/* SPDX-License-Identifier: MIT */
/* Cells of CSV that a spreadsheet shows as text, whatever they hold. The text must be escaped. */
#pragma once

#include <stdio.h>

void csv_write_cell(const char *text, FILE *out);

/* For readers that know no quotes and cut a line at each comma. A space takes the place of each
 * comma, semicolon and double quote. */
void csv_write_bare_cell(const char *text, FILE *out);
