/* SPDX-License-Identifier: MIT */
/* One capture of one process, from placing the probes to the finished file. It logs its own course.
 * If the recorder dies or the disk fills up, the probes stay and the watch goes on in a new
 * capture.
 *
 * Nothing here waits: the probes and the recorder each come and go in their own time, and whoever
 * needs one of them to be done asks again after each turn of the loop. */
#pragma once

#include "daemon/attach/remover.h"
#include "daemon/attach/survey.h"
#include "daemon/log/log.h"
#include "daemon/metrics/metrics.h"
#include "daemon/monitor/recording.h"
#include "daemon/sampling/sampling.h"

typedef struct WatchRequest {
    Via via;
    uid_t owner;
    const char *run;       /* or NULL */
    uint64_t duration_us;  /* or 0 */
    bool found_running;    /* a driver that it has now was loaded unseen */
    bool force;            /* in spite of anti-cheat */
    unsigned counters;     /* a bit set */
    bool authorized;       /* by polkit, for any process */
    const char *continues; /* the capture that the last daemon was recording, or NULL */
    bool frames_only;      /* the owner may not see the process's stacks or memory */
} WatchRequest;

/* The user whose rights count. */
static inline uid_t watch_request_rights(const WatchRequest *request) {
    return request->authorized ? 0 : request->owner;
}

/* The time from the failure of a recorder until another one has its file. */
typedef struct Outage {
    bool has_begun;
    sd_event_source *timer; /* until the next try */
    bool is_waiting;        /* for that try; Watch.recording is still the one that failed */
    uint64_t pause_us;      /* the last, which doubles while failures follow each other; or 0 */
    int64_t failed_ns;
    uint32_t lost_before; /* Slot.lost at the last failure */
    bool has_earlier;     /* Watch.info.continues is this watch's own capture */
} Outage;

typedef struct Watch Watch;

/* Is told when a capture's file exists, and when it is complete. */
typedef void WatchListener(void *data, const Watch *watch);

struct Watch {
    CaptureInfo info;
    uid_t owner;
    unsigned apis; /* that it has loaded */
    Reason end;    /* once it has ended */
    Recording recording;
    Sampling sampling;
    Outage outage;
    bool has_file;
    unsigned holders; /* it is freed when it is over and nobody holds it */
    TAILQ_ENTRY(Watch) link;

    const Services *services;
    WatchListener *listener;
    void *listener_data;
    Account *account; /* while it records, unless memory ran out */
    Process process;
    unsigned counters;
    gid_t owner_gid;
    uint64_t duration_us;
    bool found_running, force, authorized, frames_only;
    bool cleared, described;
    int pidfd, stat;
    sd_event_source *duration_timer, *silence_timer, *pointers_timer, *back_off_timer, *check_timer;

    Lease lease;
    Job ring_job, survey_job, release_job;
    int ring_error;

    Survey *survey;
    SurveyResult surveyed;
    Remover remover;
    sd_event_source *survey_timer;
    unsigned survey_count;
    int64_t asked_ns, survey_asked_ns; /* since when the next survey is wanted, and the last was */
    int64_t surveys_paid_until_ns, alert_until_ns;
    unsigned announced_apis;   /* whose drivers the detector has seen it map */
    Lapse unprobed[API_COUNT]; /* while an API that came in mid-capture waited for its probes */
    int64_t checked_ns;        /* when a silence last had its breakpoints looked at */
    bool survey_wanted, pointers_wanted, survey_pointers, holds_shims;
    pid_t thread; /* that the probes are tied to */
    bool thread_ended;
    Reason blind, no_returns; /* these are as the last survey left them */
    bool has_driver, sees_frames;
    size_t probe_count;
    ProbeKinds probe_kinds;
    bool probed, attached, announced, concluded;
    bool told_silence, told_desktop, told_no_returns;
    size_t told_notes;
    uint32_t told_deleted;
    bool last_surveyed;
    bool hurried; /* someone is waiting for its probes to go */
};

/* It touches the process only once it is cleared, and records only once it is described. */
int watch_new(Watch **watch, const Services *services, const Process *process, int pidfd,
              const WatchRequest *request, WatchListener *listener, void *data, Reason *why);

/* Only once it is over. */
void watch_free(Watch *watch);

void watch_clear(Watch *watch);
void watch_describe(Watch *watch, const Identity *identity);

/* What the detector has seen. */
void watch_note_driver(Watch *watch, unsigned apis);
void watch_note_mapping(Watch *watch);
void watch_note_thread_ended(Watch *watch, pid_t thread);

/* Stops recording at once. Only the first reason counts. */
void watch_end(Watch *watch, ReasonCode code);
void watch_end_because(Watch *watch, const Reason *reason);

/* For a watch that is its process's only one again. */
void watch_resume(Watch *watch);

/* Has everything until now written to the capture; see watch_is_settled(). */
void watch_sync(Watch *watch);

/* It is a desktop program's, whose frames are not recorded so far. */
bool watch_only_counts(const Watch *watch);

/* The probes are in and the capture's file exists. */
bool watch_is_recording(const Watch *watch);

/* No probe is waiting to be placed, and no frame to be written. */
bool watch_is_settled(const Watch *watch);

/* Nothing more is written to the capture that Watch.info names. */
bool watch_capture_is_complete(const Watch *watch);

/* It has ended, its capture is complete, and its probes are gone. */
bool watch_is_over(const Watch *watch);

void watch_capture_path(const Watch *watch, char out[PATH_MAX]);
