/* SPDX-License-Identifier: MIT */
/* The sections of a report. Each writes what stands below its heading, or why nothing does. */
#pragma once

#include "agent/html/page.h"
#include "daemon/common/clock.h"

/* With all else at its limits, these keep a page below 2 MB. */
#define GRAPHS_BYTES 900000
#define FLAME_BYTES 400000
#define CAUSES_BYTES 200000

/* So many surfaces have a graph, and so many frame domains. */
#define GRAPHS_EACH 4
#define CAUSES_SHOWN 12

typedef void SectionWriter(Page *page, const Summary *summary);

SectionWriter section_verdict, section_figures, section_distribution, section_graphs;
SectionWriter section_stutters, section_flame, section_annotations;

/* Whether the surface or domain has a graph and a distribution. graph.c */
bool has_graph(const Summary *summary, const SurfaceSummary *surface);

/* Says why none has, and gives true, if that is so. */
bool explain_no_graph(Page *page, const Summary *summary);

/* Names a frame, as a link to its place in the graph if there is one. */
void link_frame(Page *page, const Summary *summary, const Series *series, size_t frame);

/* The first @count of @spots with their parts of @weight. flame.c */
void write_hotspots(Page *page, const char *title, const Hotspot *spots, size_t count,
                    double weight);
