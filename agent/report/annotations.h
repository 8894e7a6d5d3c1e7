/* SPDX-License-Identifier: MIT */
/* The parts of a report that are about what a program has marked, for people and as JSON. */
#pragma once

#include "agent/report/causes.h"
#include "agent/report/facts.h"
#include "agent/report/json.h"

void marks_write_hotspots(const Capture *capture, const DomainSummary *domain, FILE *out);
void marks_write_details(const Marked *marked, FILE *out);

/* In a few words, or NULL if it has some. */
const char *marks_why_no_hotspots(const Capture *capture, const DomainSummary *domain);

/* What the time of one of a domain's longest frames went on. */
void marks_explain_frame(char out[SENTENCE_SIZE], const Capture *capture,
                         const SurfaceSummary *surface, size_t frame, const Ranking *ranking);

/* The first few, as a name and a sentence each. They give how many more there are. */
size_t marks_list_tasks(const Marked *marked, FactHandler *handler, void *data);
size_t marks_list_counters(const Marked *marked, FactHandler *handler, void *data);

/* Such as "load (engine)". */
#define MARK_WORDS_SIZE 1100
void marks_name(char out[MARK_WORDS_SIZE], const char *domain, const char *name);

void json_add_marks(cJSON *report, const Summary *summary);

/* Adds "samples" and "hotspots". */
void json_add_ranking(cJSON *object, const Ranking *ranking);
