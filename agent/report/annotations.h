/* SPDX-License-Identifier: MIT */
/* The parts of a report that are about what a program has marked, for people and as JSON. */
#pragma once

#include "agent/report/causes.h"
#include "agent/report/facts.h"
#include "agent/report/json.h"

void annotations_write_hotspots(const Capture *capture, const DomainSummary *domain, FILE *out);

/* In a few words, or NULL if it has some. */
const char *annotations_why_no_hotspots(const Capture *capture, const DomainSummary *domain);

/* What the time of one of a domain's longest frames went on. */
void annotations_explain_frame(char out[SENTENCE_SIZE], const Capture *capture,
                               const SurfaceSummary *surface, size_t frame, const Ranking *ranking);

void json_add_annotations(cJSON *report, const Summary *summary);

/* Adds "samples" and "hotspots". */
void json_add_ranking(cJSON *object, const Ranking *ranking);
