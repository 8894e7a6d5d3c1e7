/* SPDX-License-Identifier: MIT */
/* The formats of `gfxmon export`, and of the window. */
#pragma once

#include "agent/capture/capture.h"

/* @json is the --json option, which some formats ignore. */
typedef int ExportWriter(const Capture *capture, bool json, FILE *out, Reason *why);

typedef struct ExportFormat {
    const char *name, *title;
    const char *suffix;    /* of its files, with the dot */
    const char *beginning; /* by which destination_create() knows those files */

    ExportWriter *write;

    /* Why it would have nothing of @capture, or REASON_NONE. */
    ReasonCode (*find_emptiness)(const Capture *capture);

    bool has_totals; /* the others have nothing of the detail that was folded */
} ExportFormat;

/* It ends in one without a name. */
extern const ExportFormat export_formats[];

/* In any letter case. Gives NULL if there is none. */
const ExportFormat *export_format_find(const char *name);

/* To the file @name, or for NULL or "-" to standard output. */
int export_write(const ExportFormat *format, const Capture *capture, bool json, const char *name,
                 Reason *why);
