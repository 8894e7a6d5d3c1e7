/* SPDX-License-Identifier: MIT */
/* Writes the parts of a report that are about a program's ITT annotations, as text and as JSON. */
#pragma once

#include "agent/report/causes.h"
#include "agent/report/facts.h"
#include "agent/report/json.h"

void annotations_write_hotspots(const Capture *capture, const DomainSummary *domain, FILE *out);

/* Says in a few words why a domain has no hot spots. Returns NULL if it has some. */
const char *annotations_why_no_hotspots(const Capture *capture, const DomainSummary *domain);

/* Says what one of a domain's longest frames spent its time on. */
void annotations_explain_frame(char out[SENTENCE_SIZE], const Capture *capture,
                               const SurfaceSummary *surface, size_t frame,
                               const Rankings *rankings);

/* Returns the domain that a report opens with: the first, if the program has no window and the
 * capture says where the time of its frames went. Returns NULL otherwise. */
const DomainSummary *annotations_leading_domain(const Summary *summary);

void json_add_annotations(cJSON *report, const Summary *summary);

/* Adds "samples" and "hotspots". */
void json_add_ranking(cJSON *object, const Ranking *ranking);
