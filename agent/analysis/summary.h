/* SPDX-License-Identifier: MIT */
/* A summary holds everything that a report says about a capture. summary_compute() runs each
 * analysis in this folder once, and the text, JSON, HTML page and window only present the result. A
 * number that is not known is NAN. */
#pragma once

#include "agent/analysis/advice.h"
#include "agent/analysis/dips.h"
#include "agent/analysis/domain.h"
#include "agent/analysis/groups.h"
#include "agent/analysis/locks.h"
#include "agent/analysis/verdict.h"

#define SUMMARY_NOTES_MAX (11 + CAPTURE_NOTES_MAX)

typedef struct Summary {
    const Capture *capture;
    double from_s, duration_s; /* the part of the capture that was read */
    double detail_from_s;      /* before this there are only totals per minute; NAN if none */
    double cpu_percent;        /* of one core */
    double peak_memory_mb;
    double lost_events;
    double after_last_frame_s; /* until the program or the capture ended, less any gaps */
    double longest_blank_s;    /* between the last frame of one window and the first of the next */
    Hitch *hang; /* the time after the last frame, if the program hung in it; or NULL */
    SurfaceSummary *surfaces; /* the windows by their frames, then the domains by their time */
    size_t surface_count;
    DomainSummary *domains; /* one for each domain among the surfaces */
    size_t domain_count;
    ThreadIndex threads;
    Groups groups;
    Dips dips; /* of the window with the most frames, as is the verdict */
    Verdict verdict;
    Profile profile;   /* of the whole capture */
    Hotspot *hotspots; /* the profile's functions */
    size_t hotspot_count;
    Ranking wall; /* running and waiting together, if the capture is only a profile */
    Locks locks;
    ComputeSummary compute;
    AdviceList advice;
    Reason notes[SUMMARY_NOTES_MAX]; /* what the capture lacks, and why */
    size_t note_count;
} Summary;

/* The summary borrows @capture. Clear it even if this fails. */
int summary_compute(Summary *summary, const Capture *capture);
void summary_clear(Summary *summary);

/* Returns the length of the time that the stutters, percentiles and hot spots cover. */
static inline double summary_detail_s(const Summary *summary) {
    return summary->detail_from_s > summary->from_s
               ? MAX(summary->from_s + summary->duration_s - summary->detail_from_s, 0)
               : summary->duration_s;
}

/* Tells whether the capture was read whole and has folded minutes, so that some figures cover only
 * its end. */
static inline bool capture_has_minutes(const Capture *capture) {
    return capture->head.detail_ns && !capture->head.part.end_ns;
}

/* Tells whether some of the capture is folded, and if so says that in @note. It is for views that
 * cannot show totals. */
bool summary_note_folding(const CaptureHead *head, Reason *note);

/* In a profile the threads were sampled all the time, and not only in late frames. */
static inline bool capture_is_profile(const Capture *capture) {
    return capture->head.info.via != VIA_AUTO && capture->head.info.via != VIA_IMPORT;
}

/* Tells whether the capture is the profile of a program without a driver or frames, such as a Java
 * server or a script. Nothing that is said of windows fits it. */
bool capture_is_only_profile(const Capture *capture);

#define DEPTH_OF_LOGS "log"

static inline const char *capture_depth_name(const Capture *capture) {
    return capture->head.info.via == VIA_IMPORT ? DEPTH_OF_LOGS
           : capture_is_profile(capture)        ? "profile"
                                                : "watch";
}
