/* SPDX-License-Identifier: MIT */
/* The parts of a report that are about compute calls, for people and as JSON. */
#pragma once

#include "agent/report/json.h"
#include "agent/report/table.h"

/* Passes on each table that has rows. */
void compute_list_tables(const Summary *summary, TableHandler *handler, void *data);

void compute_write(const Summary *summary, FILE *out);

/* json-compute.c */
void json_add_compute(cJSON *report, const Summary *summary);
