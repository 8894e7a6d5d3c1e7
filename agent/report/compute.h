/* SPDX-License-Identifier: MIT */
/* Presents the compute part of a report: tables of kernels, transfers, calls and builds, which all
 * front ends share, and the same as JSON. */
#pragma once

#include "agent/report/json.h"
#include "agent/report/table.h"

/* Passes on each table that has rows. */
void compute_list_tables(const Summary *summary, TableHandler *handler, void *data);

void compute_write(const Summary *summary, FILE *out);

void json_add_compute(cJSON *report, const Summary *summary);
