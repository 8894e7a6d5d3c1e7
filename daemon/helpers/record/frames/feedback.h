/* SPDX-License-Identifier: MIT */
/* Turns Wayland's presentation feedback into each frame's display time, or the fact that it was
 * dropped. The program or its driver asks for feedback on a wl_surface, the request applies to that
 * surface's next commit, and commits.h says which present the commit shows.
 *
 * The compositor names its clock only once, often before the probes are in. The clock is then
 * known from its times, each of which must lie between the commit and the feedback's arrival. */
#pragma once

#include "daemon/common/capture/writer.h"
#include "daemon/helpers/record/frames/commits.h"

#define FEEDBACK_CLOCKS 3
#define FEEDBACK_REQUESTS_MAX 256

/* One request for feedback, from when it is made until its frame's row is written. */
typedef struct FeedbackRequest {
    enum {
        REQUEST_MADE,
        REQUEST_COMMITTED,
        REQUEST_PRESENTED,
        REQUEST_DISCARDED
    } state;
    uint32_t tid;
    uint64_t surface; /* the wl_surface */
    uint64_t object;  /* the wp_presentation_feedback; 0 until it has a listener */
    uint64_t frame;   /* its serial, or 0 */
    uint64_t commit_ns;
    unsigned possible_clocks;
    uint64_t displayed_ns[FEEDBACK_CLOCKS]; /* the time, if the compositor has that clock */
} FeedbackRequest;

/* Why frames have no display time. A later cause says more than an earlier one. */
typedef enum FeedbackLack {
    LACK_UNKNOWN,
    LACK_OF_REQUESTS,
    LACK_OF_ANSWERS,
    LACK_OF_FRAME,
    LACK_OF_CLOCK,
} FeedbackLack;

typedef struct Feedback {
    Commits commits;
    FeedbackRequest requests[FEEDBACK_REQUESTS_MAX]; /* the oldest first */
    size_t count;
    unsigned excluded_clocks; /* a bit for each clock that the compositor does not have */
    FeedbackLack lack;
} Feedback;

/* Takes a message about a surface, a feedback or the clock, and ignores any other. */
void feedback_take(Feedback *feedback, const Event *event, Writer *writer);

/* After a loss of events, the requests that still wait for their answer are given up. */
void feedback_lose_track(Feedback *feedback);
