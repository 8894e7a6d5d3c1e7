/* SPDX-License-Identifier: MIT */
/* Everything that a report says about a capture. What cannot be known is NAN. */
#pragma once

#include "agent/analysis/advice.h"
#include "agent/analysis/domain.h"
#include "agent/analysis/groups.h"
#include "agent/analysis/verdict.h"

#define SUMMARY_NOTES_MAX (9 + CAPTURE_NOTES_MAX)

typedef struct Summary {
    const Capture *capture;
    double from_s, duration_s; /* of the part that was read */
    double cpu_percent;        /* of one core */
    double peak_memory_mb;
    double lost_events;
    SurfaceSummary *surfaces; /* with most frames first, and then the domains with most time */
    size_t surface_count;
    DomainSummary *domains; /* more of the last of those */
    size_t domain_count;
    Groups groups;
    Verdict verdict;
    Profile profile;   /* of all time */
    Hotspot *hotspots; /* its functions */
    size_t hotspot_count;
    ComputeSummary compute;
    AdviceList advice;
    Reason notes[SUMMARY_NOTES_MAX]; /* what the capture lacks, and why */
    size_t note_count;
} Summary;

/* Borrows @capture. */
int summary_compute(Summary *summary, const Capture *capture);
void summary_clear(Summary *summary);

/* Its threads were sampled all the time, and not only in late frames. */
static inline bool capture_is_profile(const Capture *capture) {
    return capture->head.info.via != VIA_AUTO && capture->head.info.via != VIA_IMPORT;
}

#define DEPTH_OF_LOGS "log"

static inline const char *capture_depth_name(const Capture *capture) {
    return capture->head.info.via == VIA_IMPORT ? DEPTH_OF_LOGS
           : capture_is_profile(capture)        ? "profile"
                                                : "watch";
}
