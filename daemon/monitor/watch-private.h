/* SPDX-License-Identifier: MIT */
/* The inside of a watch, for the watch*.c files only.
 *
 * A watch has three states: its own, that of its probes and that of its capture. The last two are
 * separate because the probes and the recorder come and go independently. For example, the first
 * frame can start a recorder while more probes are still being placed.
 *
 * Every event (a timer, a finished job, news from the recorder or from BPF) only updates the
 * structure and then calls watch_advance(), which does whatever the states call for. */
#pragma once

#include "daemon/attach/gpu-scheduler.h"
#include "daemon/attach/remover.h"
#include "daemon/attach/return-breakpoints.h"
#include "daemon/attach/return-obstacles.h"
#include "daemon/attach/survey.h"
#include "daemon/log/log.h"
#include "daemon/metrics/metrics.h"
#include "daemon/monitor/recording.h"
#include "daemon/monitor/watch.h"
#include "daemon/sampling/sampling.h"
#include "daemon/screens/viewer.h"

typedef enum ProbeState {
    PROBES_PENDING,   /* No survey has succeeded yet. */
    PROBES_PLACED,    /* One has, and later surveys keep the probes up to date. */
    PROBES_DISABLED,  /* They record nothing more. A survey may still be running. */
    PROBES_LINGERING, /* The last survey saves what it has learnt; then removal awaits its turn. */
    PROBES_REMOVING,  /* A job is removing them. */
    PROBES_GONE,
} ProbeState;

typedef enum CaptureState {
    CAPTURE_NONE,        /* There is no recorder and no file. */
    CAPTURE_STARTING,    /* A recorder has been started, and has yet to create its file. */
    CAPTURE_FAILED,      /* The recorder failed before it did. Another will be tried. */
    CAPTURE_OPEN,        /* The file exists. From here on, clients know the capture's id. */
    CAPTURE_INTERRUPTED, /* The recorder failed after that. Another will start a new capture. */
    CAPTURE_COMPLETE,    /* The watch has ended, and its last file is final. */
    CAPTURE_DISCARDED,   /* The watch has ended, and the recorder deleted a capture too short. */
} CaptureState;

/* A watch has these one-shot timers. All of them are cancelled when it ends. */
typedef enum WatchTimer {
    TIMER_DURATION, /* ends the watch after the requested duration */
    TIMER_RETRY,    /* holds back the next recorder after one has failed */
    TIMER_SURVEY,   /* holds back the next survey or, after the end, the removal of the probes */
    TIMER_POINTERS, /* asks for a survey that looks up function pointers */
    TIMER_SILENCE,  /* logs why a program with a driver has shown no frame */
    TIMER_PICTURES, /* holds back the probes that count a silent program's other pictures */
    TIMER_CHECK,    /* asks for a check of a silent program's breakpoints */
    TIMER_BACK_OFF, /* puts back the probes on the calls of a program that made too many */
    TIMER_SCREENS,  /* reads the screens' flips while the program draws */
    TIMER_COUNT,
} WatchTimer;

/* An outage lasts from the failure of a recorder until another one has created its file. */
typedef struct Outage {
    bool has_begun;
    uint64_t pause_us; /* the latest pause before a retry, or 0 */
    int64_t failed_ns;
    uint32_t lost_before; /* Slot.lost at the latest failure */
    bool has_earlier;     /* Watch.info.continues names a capture of this same watch. */
} Outage;

typedef struct WatchScreens {
    Viewer viewer;
    uint64_t presents; /* Slot.presents when it was last looked at */
    Reason note;       /* the latest that the recorder was given */
} WatchScreens;

struct Watch {
    /* Only watch_change_state() changes these. */
    WatchState state;
    ProbeState probe_state;
    CaptureState capture_state;

    unsigned references;
    const Services *services;
    WatchListener *listener;
    void *listener_data;
    WatchRequest request;
    Process process;
    int pidfd, stat;
    sd_event_source *timers[TIMER_COUNT];
    bool is_named; /* watch_set_identity() has been called. */
    bool was_attached;
    Reason end;

    /* watch.c looks after the capture. */
    CaptureInfo info;
    gid_t owner_gid;
    Recording recording; /* During an outage, this is still the one that failed. */
    Sampling sampling;
    GpuClient gpu_client;
    Outage outage;
    Account *account; /* NULL without a recorder, and if memory ran out */

    /* watch-probes.c looks after the probes. */
    Lease lease;
    Job ring_job, survey_job;
    int ring_error;
    Survey *survey;
    SurveyResult surveying; /* This belongs to the survey's job. */
    SurveyResult surveyed;  /* the result of the latest survey that succeeded */
    Remover remover;
    ReturnBreakpoints return_breakpoints;
    unsigned apis; /* the APIs that the process has loaded */
    bool has_driver;
    unsigned survey_count;
    bool survey_wanted, pointers_wanted;
    bool survey_has_pointers; /* The latest survey to start looks up function pointers. */
    int64_t surveys_paid_until_ns, alert_until_ns;
    int64_t checked_ns; /* when a silence last caused a check of the breakpoints */
    pid_t thread;       /* the thread that the probes are tied to */
    bool thread_ended;
    bool holds_shims;    /* The shims get no probes yet, which keeps their program waiting. */
    bool removal_urgent; /* Someone is waiting for the probes to be gone. */
    bool is_insisted_on; /* See watch_insist(). */
    bool is_no_game;     /* See WatchStatus. */

    /* These belong to watch-silence.c. */
    bool timed_pictures, pictures_wanted;

    /* watch-gaps.c keeps track of the times without probes. */
    int64_t asked_ns;        /* since when the next survey has been wanted, or 0 */
    int64_t survey_asked_ns; /* the same for the latest survey to start */
    unsigned known_apis;     /* the APIs whose libraries have been seen */
    UnwatchedSpan
        unprobed[API_COUNT]; /* how long an API that arrived in mid-capture had no probes */

    WatchScreens screens; /* This belongs to watch-screens.c. */

    /* watch-log.c logs each thing once. */
    bool is_private;           /* See LogSubject. */
    ReasonCode logged_silence; /* the latest reason for having no frames */
    bool logged_desktop, noted_no_returns;
    ReturnObstacle noted_obstacle;
    size_t logged_notes;
    uint32_t logged_deletions;
};

/* watch-state.c */

/* Moves @state, which is one of the watch's three, to @next, and logs that while debugging. The
 * change must be one that the tables allow. */
void watch_change_state(Watch *watch, unsigned *state, unsigned next);
void watch_assert_invariants(const Watch *watch);

/* watch.c */

/* Does whatever the states call for. @data is the watch, so that this can be a job's callback. */
void watch_advance(void *data);

/* This is watch_end_because() for a caller that calls watch_advance() later. */
void watch_set_end(Watch *watch, const Reason *reason);

void watch_set_timer(Watch *watch, WatchTimer timer, uint64_t delay_us);
void watch_cancel_timer(Watch *watch, WatchTimer timer);

/* Whether this is a desktop program whose frames are, so far, counted but not recorded. */
bool watch_only_counts(const Watch *watch);

/* watch-probes.c */

int watch_start_probes(Watch *watch, Reason *why);
void watch_advance_probes(Watch *watch);

/* Handles the timers other than TIMER_DURATION and TIMER_SCREENS. */
void watch_handle_probe_timer(Watch *watch, WatchTimer timer);

/* Whether the process, or a child that it has forked, has died of a copy of one of the probes. */
bool watch_has_killed(const Watch *watch);

/* watch-silence.c */

/* Asks for a survey when the probes on a silent program's pictures are to come or to go. */
void watch_advance_silence(Watch *watch);

/* Handles TIMER_SILENCE. */
void watch_explain_silence(Watch *watch);

/* watch-gaps.c */

/* If the BPF programs have noticed the start of a gap, records it as ending at @until_ns. */
void gaps_end_unwatched(Watch *watch, int64_t until_ns);

/* Notes that the process has had the libraries of @apis since @time_ns, which is 0 for any time
 * before its first frame. Returns whether one of them is new and came after that frame. */
bool gaps_note_apis(Watch *watch, unsigned apis, int64_t time_ns);
void gaps_note_survey(Watch *watch, const SurveyResult *result);

/* Records a gap for each API whose probes turned out to have come after its first frame. */
void gaps_add_late_probes(Watch *watch);

/* Records a gap for every time that is still in doubt when the probes are disabled. */
void gaps_conclude(Watch *watch);

/* watch-screens.c */

/* Sets TIMER_SCREENS if the program draws. The second function handles that timer. */
void watch_advance_screens(Watch *watch);
void watch_read_screens(Watch *watch);

/* watch-log.c */

void watch_log(const Watch *watch, const Reason *reason);
void watch_log_plain(const Watch *watch, ReasonCode code);
void watch_log_attached(Watch *watch);

/* Logs @why the program has no frames, unless that is no news. */
void watch_log_silence(Watch *watch, const Reason *why);

/* Logs what the recorder and the sampling have reported since the previous call. */
void watch_log_news(Watch *watch);

/* Logs why the watch ended, and what its capture lacks. */
void watch_log_end(Watch *watch);

/* Tells whether `gfxmon run` has asked for this watch of a program that has loaded no driver. */
static inline bool watch_is_of_plain_program(const Watch *watch) {
    return watch->request.via == VIA_RUN && !watch->apis;
}
