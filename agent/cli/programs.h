/* SPDX-License-Identifier: MIT */
/* The daemon's list of programs, as `ps` and `top` show it. */
#pragma once

#include "agent/client/link.h"

/* Writes a table, with sparklines that fit into @columns unless that is 0. With no program, it says
 * so on @messages. */
int programs_show(Link *link, bool json, int columns, FILE *out, FILE *messages, Reason *why);
