/* SPDX-License-Identifier: MIT */
/* Writes CSV cells that a spreadsheet shows as text, whatever they hold. The text must have been
 * escaped. */
#pragma once

#include <stdio.h>

void csv_write_cell(const char *text, FILE *out);

/* Writes a cell for readers that know no quoting and split a line at each comma. Commas, semicolons
 * and double quotes become spaces. */
void csv_write_bare_cell(const char *text, FILE *out);
