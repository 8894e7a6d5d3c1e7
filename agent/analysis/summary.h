/* SPDX-License-Identifier: MIT */
/* Everything that a report says about a capture. What cannot be known is NAN. */
#pragma once

#include "agent/analysis/advice.h"
#include "agent/analysis/domain.h"
#include "agent/analysis/groups.h"
#include "agent/analysis/verdict.h"

#define SUMMARY_NOTES_MAX (10 + CAPTURE_NOTES_MAX)

typedef struct Summary {
    const Capture *capture;
    double from_s, duration_s; /* of the part that was read */
    double detail_from_s; /* before this it has only totals per minute; NAN if it has all detail */
    double cpu_percent;   /* of one core */
    double peak_memory_mb;
    double lost_events;
    double after_last_frame_s; /* until the program or else the capture ended, without gaps */
    double longest_blank_s;    /* between the last frame of one window and the first of the next */
    Hitch *hang; /* the time after the last frame, if the program hung in it; or NULL */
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

/* The time that its stutters, percentiles and hot spots are of. */
static inline double summary_detail_s(const Summary *summary) {
    return summary->detail_from_s > summary->from_s
               ? MAX(summary->from_s + summary->duration_s - summary->detail_from_s, 0)
               : summary->duration_s;
}

/* It was read whole, and some of its figures are still of its detail only. */
static inline bool capture_has_minutes(const Capture *capture) {
    return capture->head.detail_ns && !capture->head.part.end_ns;
}

/* For whatever shows only detail: gives whether some is folded, and then says so in @note. */
bool summary_note_folding(const CaptureHead *head, Reason *note);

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
