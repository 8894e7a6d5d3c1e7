/* SPDX-License-Identifier: MIT */
/* These format a figure in the unit that suits its size, or as "-" for NAN. Both return @out. */
#pragma once

#define UNIT_TEXT_SIZE 48

const char *units_of_time(char out[UNIT_TEXT_SIZE], double ns);
const char *units_of_bytes(char out[UNIT_TEXT_SIZE], double bytes);
