/* SPDX-License-Identifier: MIT */
/* gfxmon-record writes one capture, and runs as the user who owns it. It reads the process's events
 * straight from the BPF ring, so it costs the daemon nothing and can outlive it. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "daemon/common/arrivals.h"
#include "daemon/common/clock.h"
#include "daemon/common/sandbox.h"
#include "daemon/common/text.h"
#include "daemon/helpers/record/directory.h"
#include "daemon/helpers/record/fold/compactor.h"
#include "daemon/helpers/record/inbox.h"
#include "daemon/helpers/record/intake.h"
#include "daemon/helpers/record/pressure.h"
#include "daemon/helpers/record/screens.h"
#include "daemon/helpers/record/ticker.h"
#include "daemon/helpers/record/x11/display-times.h"

#define TICK_NS NS_PER_S

/* The directory's size is checked again whenever the capture has grown by this much. */
#define BYTES_PER_SIZE_CHECK (1 << 20)

/* The events from before a commit fit in one full batch and the ring, so two batches take them
 * all. */
#define BATCHES_PER_DRAIN 2

typedef struct Recorder {
    RecorderStart start;
    RecorderCommand command; /* the latest one from the daemon */
    Inbox inbox;
    Writer writer;
    Compactor compactor;
    Timeline timeline;
    Annotations annotations;
    Tracer tracer;
    X11Times x11;
    Pressure pressure;
    Ticker ticker;
    bool late, stopped;
    int64_t traced_at_ns;
    uint64_t size_checked_at;
    uint32_t deleted;
} Recorder;

static const int recorder_syscalls[] = {
    SYS_access,    SYS_epoll_wait, SYS_fchmod,   SYS_fchown, SYS_fdatasync, SYS_flock, SYS_fsync,
    SYS_ftruncate, SYS_getdents64, SYS_geteuid,  SYS_lstat,  SYS_openat,    SYS_poll,  SYS_pwrite64,
    SYS_readlink,  SYS_renameat2,  SYS_shutdown, SYS_stat,   SYS_unlink,
};

/* While recording, this never waits for the daemon: the next status repeats everything. */
static void send_status(const Recorder *recorder, RecorderState state, const Reason *failure) {
    RecorderStatus status = {
        .state = state,
        .sync = recorder->command.sync,
        .apis = recorder->timeline.apis,
        .frames = recorder->timeline.frames,
        .lost = recorder->timeline.lost,
        .deleted = recorder->deleted,
        .times = recorder->timeline.judge.times,
        .failure = failure ? *failure : (Reason){},
    };

    status.launches = tracer_count_launches(&recorder->tracer, &status.apis);
    memcpy(status.notes, recorder->writer.notes, sizeof(status.notes));
    if (!timeline_read_pace(&recorder->timeline, clock_ns(CLOCK_MONOTONIC), &status.pace))
        annotations_read_pace(&recorder->annotations, clock_ns(CLOCK_MONOTONIC), &status.pace);
    send(RECORDER_FD_SOCKET, &status, sizeof(status),
         MSG_NOSIGNAL | (state == RECORDER_RECORDING ? MSG_DONTWAIT : 0));
}

static void drain(Recorder *recorder) {
    bool full = true;

    for (int i = 0; i < BATCHES_PER_DRAIN && full; i++) {
        Batch batch = inbox_take(&recorder->inbox, &full);

        for (size_t at = 0; at < batch.count; at += event_cells(&batch.events[at])) {
            intake_event(&recorder->timeline, &recorder->annotations, &recorder->tracer,
                         &batch.events[at]);
            if (batch.events[at].role == ROLE_X11_PIXMAP)
                x11_times_take_request(&recorder->x11, &batch.events[at]);
            compactor_make_room(&recorder->compactor);
        }
    }
}

/* A debugger stops a process without a signal. Such a stop is noticed here if it lasts from one
 * tick to the next. */
static void sample_usage(Recorder *recorder, int64_t now_ns) {
    Usage usage;

    if (!usage_read(RECORDER_FD_STAT, &usage))
        return;
    writer_add(&recorder->writer,
               ROW(usage, .time_ns = now_ns, .cpu_ns = usage.cpu_ns, .rss_bytes = usage.rss_bytes));
    pressure_measure(&recorder->pressure, usage.major_faults, &recorder->writer, now_ns);

    if (usage.traced && recorder->traced_at_ns > recorder->timeline.last_event_ns)
        timeline_add_gap(&recorder->timeline, recorder->traced_at_ns, now_ns, GAP_STOPPED);
    recorder->traced_at_ns = usage.traced ? now_ns : 0;

    /* The gap of a stop is written only when the stop ends. Until then, stopped_ns keeps the stop
     * from looking like a hang. */
    if (!usage.ended && TAKE_AS(recorder->stopped, usage.stopped) != usage.stopped)
        writer_set_number(&recorder->writer, "stopped_ns", usage.stopped ? now_ns - TICK_NS : 0);
}

static void receive_command(Recorder *recorder) {
    RecorderCommand command;

    if (recv(RECORDER_FD_SOCKET, &command, sizeof(command), 0) != sizeof(command)) {
        recorder->command.end = REASON_DAEMON_LOST;
        return;
    }

    recorder->command = command;
    if (command.unwatched_to_ns)
        timeline_add_gap(&recorder->timeline, command.unwatched_from_ns, command.unwatched_to_ns,
                         GAP_UNWATCHED);
    if (command.mark_ns)
        writer_add(&recorder->writer,
                   ROW(moments, .time_ns = command.mark_ns, .text = command.mark));
    screens_write(&command.screens, &recorder->writer);
    if (command.note.code)
        writer_add_note(&recorder->writer, &command.note);
    if (command.late && !TAKE_AS(recorder->late, true))
        writer_set_number(&recorder->writer, "started_late", 1);
    recorder->timeline.judge.missed_startup =
        startup_was_missed(&recorder->start.info, recorder->late);
}

/* Records until the daemon says to finish, the writer fails, or the directory is full, which sets
 * @why. */
static void record(Recorder *recorder, Reason *why) {
    struct pollfd fds[] = {{RECORDER_FD_SOCKET, POLLIN},  {recorder->inbox.ready, POLLIN},
                           {RECORDER_FD_ROWS, POLLIN},    {RECORDER_FD_GPU, POLLIN},
                           {RECORDER_FD_MACHINE, POLLIN}, {recorder->x11.socket, POLLIN}};
    struct pollfd *x11 = &fds[COUNT_OF(fds) - 1];
    static const Sender senders[] = {SENDER_UNWINDER, SENDER_GPU, SENDER_MACHINE};
    int64_t tick_ns = clock_ns(CLOCK_MONOTONIC);

    while (!recorder->command.end) {
        int64_t wait_ns = MAX(tick_ns - clock_ns(CLOCK_MONOTONIC), 0);

        if (poll(fds, COUNT_OF(fds), (int)howmany(wait_ns, NS_PER_MS)) < 0)
            continue;
        if (fds[0].revents)
            receive_command(recorder);
        FOREACH_ARRAY (rows, fds + 2, COUNT_OF(senders))
            if (rows->revents && !intake_take(rows->fd, senders[rows - fds - 2], &recorder->writer))
                rows->fd = -1;
        compactor_make_room(&recorder->compactor);
        drain(recorder);
        if (x11->revents) {
            x11_times_take_reports(&recorder->x11);
            x11->fd = recorder->x11.socket;
        }

        int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        if (now_ns >= tick_ns) {
            sample_usage(recorder, now_ns);
            ticker_advance(&recorder->ticker, RECORDER_FD_MACHINE, recorder->timeline.frames);
            judge_catch_up(&recorder->timeline.judge, now_ns);
            tick_ns += roundup(now_ns + 1 - tick_ns, TICK_NS);
        } else if (!fds[0].revents || recorder->command.screens.count) {
            continue;
        }

        tracer_write_totals(&recorder->tracer);
        if (writer_commit(&recorder->writer) < 0)
            return;
        send_status(recorder, RECORDER_RECORDING, NULL);

        uint64_t bytes = writer_count_bytes(&recorder->writer);
        if (bytes >= recorder->size_checked_at + BYTES_PER_SIZE_CHECK) {
            recorder->size_checked_at = bytes;
            if (directory_make_room(&recorder->start, &recorder->deleted, why) < 0)
                return;
        }
    }
}

static bool is_worth_keeping(const Recorder *recorder, int64_t now_ns) {
    int64_t first_launch_ns = recorder->tracer.state.first_launch_ns;
    ReasonCode end = recorder->command.end;

    /* A capture that is one piece of a longer run is always kept. */
    if (end == REASON_DAEMON_STOPPED || end == REASON_DAEMON_LOST ||
        recorder->start.info.continues[0])
        return true;
    return recorder->start.info.via != VIA_AUTO ||
           capture_file_is_wanted(recorder->writer.file.path) ||
           (first_launch_ns && now_ns - first_launch_ns >= AUTO_COMPUTE_MIN_NS) ||
           recorder->timeline.frames + recorder->timeline.lost + recorder->annotations.details >=
               AUTO_FRAMES_MIN;
}

static void write_exit(Writer *writer, const RecorderCommand *command) {
    if (!command->exit_ns)
        return;
    writer_set_number(writer, "exit_ns", command->exit_ns);
    if (WIFSIGNALED(command->exit_code))
        writer_set_number(writer, "exit_signal", WTERMSIG(command->exit_code));
    else
        writer_set_number(writer, "exit_status", WEXITSTATUS(command->exit_code));
}

static RecorderState finish(Recorder *recorder, Reason *why) {
    Writer *writer = &recorder->writer;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

    timeline_note_lost(&recorder->timeline, recorder->command.lost, now_ns);
    if (recorder->start.info.via == VIA_RUN)
        layer_times_finish(&recorder->timeline);
    x11_times_finish(&recorder->x11);
    annotations_finish(&recorder->annotations, now_ns,
                       recorder->command.end == REASON_PROGRAM_ENDED, recorder->late);
    tracer_finish(&recorder->tracer,
                  recorder->command.end == REASON_PROGRAM_ENDED && !recorder->timeline.lost);
    if (!why->code && !writer->failure.code && !is_worth_keeping(recorder, now_ns) &&
        capture_file_delete(writer->file.path) >= 0)
        return RECORDER_DISCARDED;

    /* The unwinder ends only when the watch does, so there is no use in waiting for it
     * otherwise. */
    if (recorder->command.end)
        intake_finish(RECORDER_FD_ROWS, writer);
    write_exit(writer, &recorder->command);
    writer_set_number(writer, "end_ns", now_ns);
    writer_set_text(writer, "end_code", reason_info(why->code ?: recorder->command.end)->name);
    if (writer_commit(writer) < 0)
        *why = writer->failure;
    writer_close(writer);
    return why->code ? RECORDER_FAILED : RECORDER_FINISHED;
}

static RecorderState run(Recorder *recorder, int inbox_error, Reason *why) {
    const RecorderStart *start = &recorder->start;
    int r = inbox_error ?: inbox_start(&recorder->inbox);

    if (r < 0) {
        reason_set_errno(why, REASON_HELPER_FAILED, r, RECORDER_PROGRAM " cannot read events");
        return RECORDER_FAILED;
    }
    if (directory_make_room(start, &recorder->deleted, why) < 0)
        return RECORDER_FAILED;

    CaptureInfo info = start->info;
    bool is_resumed = directory_resume(&info, start->directory);
    if (writer_open(&recorder->writer, start->directory, &info) < 0) {
        *why = recorder->writer.failure;
        return RECORDER_FAILED;
    }

    Judge *judge = &recorder->timeline.judge;
    judge->missed_startup = startup_was_missed(&info, false);
    recorder->writer.observer = judge_take_row;
    recorder->writer.observer_data = judge;
    if (is_resumed || start->follows_failure)
        timeline_add_gap(&recorder->timeline, info.start_ns, info.resumed_ns, GAP_UNWATCHED);

    recorder->compactor =
        (Compactor){&recorder->writer, info.start_ns, start->capture_bytes_max, judge};
    pressure_init(&recorder->pressure, "", start->info.pid);
    if (info.via != VIA_AUTO)
        x11_times_start(&recorder->x11);
    record(recorder, why);
    return finish(recorder, why);
}

int main(int argc, char **argv) {
    Recorder recorder = {};
    Reason why = {};

    /* At shutdown every process gets SIGTERM. The recorder ends only when the daemon says so or is
     * gone. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    text_init();
    int inbox_error = inbox_open(&recorder.inbox, RECORDER_FD_RING);
    sandbox_enter(argc, argv, 256, recorder_syscalls, COUNT_OF(recorder_syscalls));

    if (recv(RECORDER_FD_SOCKET, &recorder.start, sizeof(recorder.start), 0) !=
        sizeof(recorder.start))
        _exit(EXIT_FAILURE);
    timeline_init(&recorder.timeline, &recorder.writer, recorder.start.info.start_ns);
    recorder.timeline.slot_lost = recorder.start.lost_before;
    tracer_init(&recorder.tracer, &recorder.writer, recorder.start.info.via != VIA_AUTO);
    recorder.annotations = (Annotations){&recorder.timeline};
    recorder.x11 = (X11Times){&recorder.timeline, RECORDER_FD_X11};

    int64_t began_unix_ns = clock_ns(CLOCK_REALTIME);
    RecorderState state = run(&recorder, inbox_error, &why);
    if (state != RECORDER_FINISHED)
        missing_capture_note(recorder.start.directory, &recorder.start.info, began_unix_ns,
                             why.code ?: REASON_CAPTURE_DISCARDED);
    judge_catch_up(&recorder.timeline.judge, INT64_MAX);
    send_status(&recorder, state, &why);
    timeline_clear(&recorder.timeline);

    /* Exit handlers, such as a sanitizer's, would need more than the sandbox allows. */
    _exit(state == RECORDER_FAILED ? EXIT_FAILURE : EXIT_SUCCESS);
}
