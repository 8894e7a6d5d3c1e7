/* SPDX-License-Identifier: MIT */
/* The sections of a report's page. Each writes what stands below its heading, or says why it is
 * empty. */
#pragma once

#include "agent/html/page.h"
#include "agent/report/layers.h"
#include "daemon/common/clock.h"

/* These budgets keep a page below 2 MB, even with everything else at its limit. */
#define GRAPHS_BYTES 900000
#define TRACKS_BYTES 120000
#define FLAME_BYTES 400000
#define CAUSES_BYTES 200000

/* This many windows get a graph, and as many frame domains. */
#define GRAPHS_EACH 4
#define CAUSES_SHOWN 12

typedef void SectionWriter(Page *page, const Summary *summary);

SectionWriter section_verdict, section_figures, section_distribution, section_graphs;
SectionWriter section_stutters, section_pace, section_flame, section_annotations;

/* Writes the text of @remedy as an element. */
void write_remedy(Page *page, const char *tag, const Remedy *remedy);

/* Writes the advice on a cost with its labels, if there is any. */
void write_remedies(Page *page, const Remedy *remedy);

/* Tells whether the window or domain gets a graph and a distribution. */
bool has_graph(const Summary *summary, const SurfaceSummary *surface);

/* If no surface gets a graph, this says why and returns true. */
bool explain_no_graph(Page *page, const Summary *summary);

/* Names a frame, as a link to its place in the graph if there is one. */
void link_frame(Page *page, const Summary *summary, const Series *series, size_t frame);

/* Writes the tracks, which the script shows below each graph. */
void write_tracks(Page *page, const Capture *capture);

/* These write what layers and tracks have in common: an attribute with the colours and dashes of a
 * pen, and the line that stands in place of a choice which the capture lacks. */
void write_pen(Page *page, const Pen *pen);
void write_absence(Page *page, const char *title, const char *absence);

/* Writes a table of the first @count of @spots, with their shares of @weight. Those of a wall-clock
 * profile also say how they spent their time. */
void write_hotspots(Page *page, const char *title, const Hotspot *spots, size_t count,
                    double weight, bool is_wall);

/* Says what a profile of @weight has left out, if anything. */
void write_left_out(Page *page, const CaptureEvidence *evidence, const LeftOut left_out[OMISSIONS],
                    double weight);
