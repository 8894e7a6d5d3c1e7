/* SPDX-License-Identifier: MIT */
/* The table of export formats, from which `gfxmon export`, its completion and the window's dialog
 * all take their choices. */
#pragma once

#include "agent/capture/capture.h"

/* @json is the --json option, which some formats ignore. */
typedef int ExportWriter(const Capture *capture, bool json, FILE *out, Reason *why);

typedef struct ExportFormat {
    const char *name, *title;
    const char *suffix;    /* the suffix of its files, with the dot */
    const char *beginning; /* a pattern by which destination_create() recognises its files */

    ExportWriter *write;

    /* Returns why the export of @capture would be empty, or REASON_NONE. */
    ReasonCode (*find_emptiness)(const Capture *capture);

    bool has_totals;  /* it also covers the time that was folded into totals */
    bool has_figures; /* it has each frame's figures, but for those that a Series hides */
} ExportFormat;

/* The table ends in a format without a name. */
extern const ExportFormat export_formats[];

/* Finds a format by its name in any letter case. Returns NULL if there is none. */
const ExportFormat *export_format_find(const char *name);

/* Writes to the file @name, or to standard output if that is NULL or "-". */
int export_write(const ExportFormat *format, const Capture *capture, bool json, const char *name,
                 Reason *why);
