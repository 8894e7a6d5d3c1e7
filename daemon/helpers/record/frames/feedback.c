/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/feedback.h"

#include <string.h>

#include "daemon/helpers/record/frames/clock-offset.h"
#include "include/messages.h"

static const clockid_t clocks[FEEDBACK_CLOCKS] = {CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW,
                                                  CLOCK_REALTIME};
#define MONOTONIC_BIT 1U
#define ALL_CLOCKS ((1U << FEEDBACK_CLOCKS) - 1)

/* This flag says that the time is the display driver's, and Linux gives those by CLOCK_MONOTONIC.
 */
#define FLAG_HARDWARE_CLOCK 2

/* A display driver's time is that of the first pixel, which can be this long after its report. */
#define EARLY_REPORT_NS NS_PER_MS

/* It does not matter which of two clocks the compositor has, if they are as close as this. */
#define SAME_CLOCK_NS (500 * NS_PER_US)

static void explain(Feedback *feedback, FeedbackLack lack, Writer *writer) {
    static const char *const details[] = {
        [LACK_OF_REQUESTS] =
            "neither the program nor its driver asks Wayland for presentation feedback; recent Mesa "
            "does for Vulkan with present IDs, or with FIFO if the compositor has commit timing",
        [LACK_OF_ANSWERS] = "the program asks Wayland for presentation feedback, but no answer "
                            "about a frame reached a listener that gfxmon can probe",
        [LACK_OF_FRAME] =
            "Wayland's feedback cannot be tied to a present, as when a driver commits "
            "on a thread of its own; `gfxmon run` can follow that from the start",
        [LACK_OF_CLOCK] = "the Wayland compositor's times do not show which clock it uses",
    };

    if (lack <= feedback->lack)
        return;
    feedback->lack = lack;
    WRITER_NOTE(writer, REASON_NO_DISPLAY_TIMES, "%s", details[lack]);
}

static void drop(Feedback *feedback, FeedbackRequest *request) {
    const FeedbackRequest *end = feedback->requests + --feedback->count;

    memmove(request, request + 1, (end - request) * sizeof(*request));
}

/* Visits the requests from the newest to the oldest, so that the current one may be dropped. */
#define FOREACH_REQUEST(request, feedback)                                    \
    for (FeedbackRequest *request = (feedback)->requests + (feedback)->count; \
         request > (feedback)->requests && (request--, true);)

static bool is_answered(const FeedbackRequest *request) {
    return request->state >= REQUEST_PRESENTED;
}

/* Gives the time at which the frame was displayed, if all clocks that remain agree on it. */
static bool find_time(const Feedback *feedback, const FeedbackRequest *request, uint64_t *time_ns) {
    unsigned remaining = request->possible_clocks & ~feedback->excluded_clocks;
    uint64_t earliest_ns = UINT64_MAX, latest_ns = 0;

    for (int i = FEEDBACK_CLOCKS - 1; i >= 0; i--)
        if (remaining >> i & 1) {
            *time_ns = request->displayed_ns[i];
            earliest_ns = MIN(earliest_ns, *time_ns);
            latest_ns = MAX(latest_ns, *time_ns);
        }
    return remaining && latest_ns - earliest_ns <= SAME_CLOCK_NS;
}

/* Returns false if the answered @request has to wait until its frame or the clock is certain. */
static bool write_outcome(Feedback *feedback, const FeedbackRequest *request, Writer *writer) {
    CommittedFrame *frame = commits_frame(&feedback->commits, request->frame);
    bool is_dropped = request->state == REQUEST_DISCARDED;
    uint64_t time_ns = 0;

    if (!frame || !frame->is_certain) {
        explain(feedback, LACK_OF_FRAME, writer);
        return !frame;
    }
    if (!is_dropped && !find_time(feedback, request, &time_ns)) {
        explain(feedback, LACK_OF_CLOCK, writer);
        return !(request->possible_clocks & ~feedback->excluded_clocks);
    }

    /* The program and its driver may both have asked about this frame. */
    if (!TAKE_AS(frame->has_outcome, true))
        writer_add(writer,
                   ROW(frame_values, .surface = frame->surface, .time_ns = frame->time_ns,
                       .dropped = is_dropped,
                       .displayed_ns = is_dropped ? (Optional){}
                                                  : optional((int64_t)time_ns - frame->time_ns)));
    return true;
}

static void write_outcomes(Feedback *feedback, Writer *writer) {
    FOREACH_REQUEST (request, feedback)
        if (is_answered(request) && write_outcome(feedback, request, writer))
            drop(feedback, request);
}

static void take_request(Feedback *feedback, const Event *event) {
    if (feedback->count == FEEDBACK_REQUESTS_MAX)
        drop(feedback, feedback->requests);
    feedback->requests[feedback->count++] =
        (FeedbackRequest){REQUEST_MADE, event->tid, event->handle};
}

/* The object is that of the thread's one request without a listener. If there are several, it is
 * not known whose it is. Any older request at the same address has been freed. */
static void take_listener(Feedback *feedback, const Event *event) {
    unsigned candidates = 0;

    FOREACH_ARRAY (request, feedback->requests, feedback->count)
        candidates += !request->object && request->tid == event->tid;

    FOREACH_REQUEST (request, feedback) {
        bool is_candidate = !request->object && request->tid == event->tid;

        if (is_candidate && candidates == 1)
            request->object = event->handle;
        else if (is_candidate || (request->object == event->handle && !is_answered(request)))
            drop(feedback, request);
    }
}

/* Feedback on a commit without a buffer, or on a surface that is destroyed, is about no frame. */
static void end_requests(Feedback *feedback, const Event *event, bool has_buffer, uint64_t frame) {
    FOREACH_REQUEST (request, feedback) {
        if (request->state != REQUEST_MADE || request->surface != event->handle)
            continue;
        request->state = REQUEST_COMMITTED;
        request->commit_ns = event->time;
        request->frame = frame;
        if (!has_buffer)
            drop(feedback, request);
    }
}

/* A time that fits no clock at all is the compositor's mistake, and excludes none. */
static void take_time(Feedback *feedback, FeedbackRequest *request, const Event *event) {
    unsigned possible = 0;

    for (int i = 0; i < FEEDBACK_CLOCKS; i++) {
        uint64_t time_ns = request->displayed_ns[i] = event->end + clock_offset_ns(clocks[i]);

        if (time_ns >= request->commit_ns && time_ns <= event->time + EARLY_REPORT_NS)
            possible |= 1U << i;
    }
    request->possible_clocks = possible &= ~feedback->excluded_clocks;
    if (event->mode & FLAG_HARDWARE_CLOCK && possible & MONOTONIC_BIT)
        possible = MONOTONIC_BIT;
    if (possible)
        feedback->excluded_clocks = ALL_CLOCKS & ~possible;
}

static void take_answer(Feedback *feedback, const Event *event) {
    FOREACH_ARRAY (request, feedback->requests, feedback->count)
        if (request->object == event->handle && request->state == REQUEST_COMMITTED) {
            request->state =
                event->kind == MESSAGE_PRESENTED ? REQUEST_PRESENTED : REQUEST_DISCARDED;
            if (request->state == REQUEST_PRESENTED)
                take_time(feedback, request, event);
        }
}

static void take_clock(Feedback *feedback, clockid_t clock) {
    feedback->excluded_clocks = 0;
    for (int i = 0; i < FEEDBACK_CLOCKS; i++)
        feedback->excluded_clocks |= (unsigned)(clocks[i] != clock) << i;
}

void feedback_take(Feedback *feedback, const Event *event, Writer *writer) {
    uint64_t frame;
    bool has_buffer;

    switch (event->kind) {
    case MESSAGE_ATTACH:
        commits_attach(&feedback->commits, event);
        explain(feedback, LACK_OF_REQUESTS, writer);
        break;
    case MESSAGE_COMMIT:
        has_buffer = commits_commit(&feedback->commits, event, &frame);
        end_requests(feedback, event, has_buffer, frame);
        write_outcomes(feedback, writer);
        break;
    case MESSAGE_DESTROY:
        commits_destroy(&feedback->commits, event);
        end_requests(feedback, event, false, 0);
        break;
    case MESSAGE_FEEDBACK:
        take_request(feedback, event);
        explain(feedback, LACK_OF_ANSWERS, writer);
        break;
    case MESSAGE_LISTEN:
        take_listener(feedback, event);
        break;
    case MESSAGE_PRESENTED:
    case MESSAGE_DISCARDED:
        take_answer(feedback, event);
        write_outcomes(feedback, writer);
        break;
    case MESSAGE_CLOCK:
        take_clock(feedback, event->mode);
        break;
    default:
        break;
    }
}

void feedback_lose_track(Feedback *feedback) {
    commits_lose_track(&feedback->commits);
    FOREACH_REQUEST (request, feedback)
        if (!is_answered(request))
            drop(feedback, request);
}
