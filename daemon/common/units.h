/* SPDX-License-Identifier: MIT */
/* A figure in the unit that suits it, or "-" for NAN. Each gives @out. */
#pragma once

#define UNIT_TEXT_SIZE 48

const char *units_of_time(char out[UNIT_TEXT_SIZE], double ns);
const char *units_of_bytes(char out[UNIT_TEXT_SIZE], double bytes);
