/* SPDX-License-Identifier: MIT */
/* A watch records one process for one user, from placing the probes to finishing the capture file.
 * If the recorder dies or the disk fills up, the probes stay and the watch continues in a new
 * capture. A watch writes its own log entries.
 *
 * No function here blocks. A caller that waits for a watch to reach some state checks again after
 * each turn of the event loop. */
#pragma once

#include "daemon/base/services.h"
#include "daemon/detect/feed.h"
#include "daemon/protocol/record.h"

/* A watch only moves down this list. It can go to FINISHING from any earlier state. */
typedef enum WatchState {
    WATCH_NAMING,    /* The policy needs the program's name first, so the process is untouched. */
    WATCH_PLACING,   /* The first probes are being placed, or the name is still being read. */
    WATCH_ATTACHED,  /* The probes are in place, but nothing has needed a recorder yet. */
    WATCH_RECORDING, /* A recorder has been started, and is replaced if it fails. */
    WATCH_FINISHING, /* The watch has ended, and the recorder is completing the file. */
    WATCH_RELEASING, /* The capture is complete, and the probes are being removed. */
    WATCH_OVER,      /* Nothing of the watch is left in the process or in the Linux kernel. */
} WatchState;

typedef struct WatchRequest {
    Via via;
    uid_t owner;           /* the user who gets the capture */
    const char *run;       /* the id of the `gfxmon run` that it belongs to, or NULL */
    uint64_t duration_us;  /* 0 for no limit */
    bool found_running;    /* The process loaded its driver while the daemon was not looking. */
    bool force;            /* Attach in spite of anti-cheat. */
    unsigned counters;     /* a bit for each Counter */
    bool authorized;       /* Polkit has allowed the owner to watch any process. */
    const char *continues; /* the capture that the previous daemon was recording, or NULL */
    bool frames_only;      /* The owner may not see the process's stacks or memory. */
    bool input_latency;    /* Record when keys are pressed; see process_check_own(). */
} WatchRequest;

/* Returns the user whose access to the process is checked. */
static inline uid_t watch_request_rights(const WatchRequest *request) {
    return request->authorized ? 0 : request->owner;
}

/* What a watch has seen so far, for the bus and for `gfxmon doctor`. */
typedef struct WatchStatus {
    const RecorderStatus *recorder;
    unsigned apis; /* the APIs that the process has loaded */
    size_t probe_count;
    bool was_attached; /* The watch has reached WATCH_ATTACHED, now or earlier. */
    bool has_capture;  /* The capture's file has been created, so clients know its id. */
    bool has_file;     /* That file has not been discarded. */
    bool is_resuming;  /* The recorder has failed, and another will be tried. */
    bool is_no_game;   /* The watch has ended with IGNORED because of the program's libraries. */

    /* These are zero once the watch has ended. */
    bool only_counts; /* The frames of this desktop program are counted, but not recorded. */
    uint64_t presents, calls;
} WatchStatus;

/* A watch calls its listener when a capture's file has been created, and when it is complete. */
typedef void WatchListener(void *data, const Watch *watch);

/* Creates a watch in WATCH_NAMING, with one reference. Keep that until the watch is over. */
int watch_new(Watch **watch, const Services *services, const Process *process, int pidfd,
              const Origin *origin, const WatchRequest *request, WatchListener *listener,
              void *data, Reason *why);

/* Both accept NULL. watch_unref() frees the watch with its last reference, and returns NULL. */
Watch *watch_ref(Watch *watch);
Watch *watch_unref(Watch *watch);

/* Lets the watch place its probes. */
void watch_permit(Watch *watch);

/* Says that a rule names the program as one to watch, even if its libraries show it to be no game.
 */
void watch_insist(Watch *watch);

/* Gives the watch the program's final name, and permits it. Recording waits for the name. */
void watch_set_identity(Watch *watch, const Identity *identity);

/* These pass on what the detector has seen. @apis is 0 unless the mapped file is a driver. */
void watch_note_mapping(Watch *watch, unsigned apis);
void watch_note_code(Watch *watch, const CodeChange *change);
void watch_note_thread_ended(Watch *watch, pid_t thread);

/* These stop the recording at once. If the watch has already ended, its first reason stays. */
void watch_end(Watch *watch, ReasonCode code);
void watch_end_because(Watch *watch, const Reason *reason);

/* Of two watches on one process, only the later hears of its stops and execs. This hands them back
 * to @watch after the later one has failed. */
void watch_reclaim_process(Watch *watch);

/* Asks for everything up to now to be written to the capture; see watch_is_settled(). */
void watch_sync(Watch *watch);

/* Adds a `gfxmon mark` to the capture. Returns false if no recorder takes it. */
bool watch_add_mark(Watch *watch, int64_t time_ns, const char *text);

WatchState watch_state(const Watch *watch);
const WatchRequest *watch_request(const Watch *watch);
const CaptureInfo *watch_info(const Watch *watch);
WatchStatus watch_status(const Watch *watch);
void watch_capture_path(const Watch *watch, char out[PATH_MAX]);

/* Returns whether a program without frames is known to draw in a way that has no present for gfxmon
 * to count, and if so sets @why. The watch must not be over. */
bool watch_find_unseen_drawing(const Watch *watch, Reason *why);

/* Returns why the watch has ended. Until it has, the code is REASON_NONE. */
const Reason *watch_end_reason(const Watch *watch);

static inline bool watch_has_ended(const Watch *watch) {
    return watch_state(watch) >= WATCH_FINISHING;
}

/* Whether the capture's file exists and every frame and stack from now on will reach it. */
bool watch_is_ready(const Watch *watch);

/* Whether no probe is waiting to be placed, and no frame to be written. */
bool watch_is_settled(const Watch *watch);
