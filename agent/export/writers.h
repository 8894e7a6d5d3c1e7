/* SPDX-License-Identifier: MIT */
/* Declares the function that writes each export format, for the table in formats.c. With @json, the
 * frames, kernels, minutes and folded formats write one JSON object per line. */
#pragma once

#include "agent/export/formats.h"

ExportWriter export_frames;      /* a row for each present */
ExportWriter export_kernels;     /* a row for each launch, or under auto-detect for each kernel */
ExportWriter export_minutes;     /* the totals per minute that old detail was folded into */
ExportWriter export_mangohud;    /* a MangoHud log of the window with the most frames */
ExportWriter export_presentmon;  /* a PresentMon log of all windows, in the order of time */
ExportWriter export_chrome;      /* a trace for Perfetto and chrome://tracing */
ExportWriter export_folded;      /* a line for each stack, as flame graph tools read it */
ExportWriter export_folded_wall; /* the same, with the time that threads waited */
