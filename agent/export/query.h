/* SPDX-License-Identifier: MIT */
/* A query's rows as CSV, or as an object a line. */
#pragma once

#include "agent/capture/capture.h"

typedef struct QueryExport {
    const char *heading; /* the columns' names, with commas between them */
    const char *sorts;   /* of each: n number, t text, d nanoseconds as milliseconds, r real */
    const char *sql;
} QueryExport;

int query_export(const QueryExport *table, const Capture *capture, bool json, FILE *out,
                 Reason *why);
