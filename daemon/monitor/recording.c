/* SPDX-License-Identifier: MIT */
#include "daemon/monitor/recording.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "daemon/base/helper.h"
#include "daemon/base/store.h"
#include "daemon/common/paths.h"
#include "daemon/common/text.h"
#include "daemon/protocol/gpu.h"
#include "daemon/protocol/outbox.h"
#include "daemon/protocol/x11.h"

/* A count above this cannot be genuine, and would lose precision as a JSON number. */
#define COUNT_MAX (UINT64_C(1) << 53)

/* Marks and screens are refused while this much is unread. A full socket ends the recording. */
#define BYTES_UNREAD_MAX 65536

/* Closes the connection. A recorder that is still alive takes that for the daemon's end, and
 * finishes its file. */
static void hang_up(Recording *recording) {
    recording->source = sd_event_source_disable_unref(recording->source);
    closep(&recording->socket);

    if (recording->status.state < RECORDER_FINISHED) {
        recording->status.state = RECORDER_FAILED;
        reason_set_plain(&recording->status.failure, REASON_RECORDER_DIED);
    }
}

/* The socket fills only if the recorder has stopped reading for hundreds of commands. */
static void send_command(Recording *recording, RecorderCommand command) {
    if (recording->socket < 0 || recording->finishing)
        return;

    command.sync = recording->sync_sent;
    command.late = recording->late;
    if (send(recording->socket, &command, sizeof(command), MSG_NOSIGNAL | MSG_DONTWAIT) < 0 &&
        errno == EAGAIN)
        shutdown(recording->socket, SHUT_WR);
}

/* Only one sync is outstanding at a time, however often clients ask. */
static void send_sync(Recording *recording) {
    if (recording->sync_wanted != recording->sync_sent &&
        recording->status.sync == recording->sync_sent) {
        recording->sync_sent = recording->sync_wanted;
        send_command(recording, (RecorderCommand){});
    }
}

static float plausible(float figure) {
    return isfinite(figure) && figure > 0 ? figure : 0;
}

/* The metrics export the recorder's counts as counters, which must never go down. */
static bool has_grown(uint64_t before, uint64_t count) {
    return before <= count && count <= COUNT_MAX;
}

static bool accept_counts(const RecorderStatus *before, const RecorderStatus *status) {
    uint64_t timed = 0;

    for (size_t i = 0; i < FRAME_BUCKETS; i++) {
        if (!has_grown(before->times.buckets[i], status->times.buckets[i]))
            return false;
        timed += status->times.buckets[i];
    }
    return has_grown(before->frames, status->frames) && timed <= status->frames &&
           before->times.total_ns <= status->times.total_ns && status->launches <= COUNT_MAX &&
           has_grown(before->lost, status->lost);
}

/* The recorder runs as a user, who can forge its status, so every field is checked. */
static bool accept_status(Recording *recording, RecorderStatus *status) {
    if (status->state < RECORDER_RECORDING || status->state > RECORDER_FAILED ||
        !reason_accept(&status->failure) ||
        (status->state == RECORDER_FAILED) != (status->failure.code != REASON_NONE) ||
        !accept_counts(&recording->status, status))
        return false;
    FOREACH_ARRAY (note, status->notes, CAPTURE_NOTES_MAX)
        if (!reason_accept(note))
            return false;

    status->pace.fps = plausible(status->pace.fps);
    FOREACH_ARRAY (worst, status->pace.worst_ms, PACE_STEPS)
        *worst = plausible(*worst);
    recording->status = *status;
    recording->heard_ns = clock_ns(CLOCK_MONOTONIC);
    return true;
}

static int on_status(sd_event_source *source, int fd, uint32_t events, void *data) {
    Recording *recording = data;
    RecorderStatus status;
    ssize_t size = recv(fd, &status, sizeof(status), MSG_DONTWAIT | MSG_TRUNC);

    /* A recorder that leaves commands unread causes one ECONNRESET, ahead of its last status. */
    if (size < 0 && (errno == EAGAIN || errno == ECONNRESET))
        return 0;

    if (size == sizeof(status) && accept_status(recording, &status) &&
        status.state == RECORDER_RECORDING)
        send_sync(recording);
    else
        hang_up(recording);
    recording->changed(recording->data);
    return 0;
}

/* A feeder is a helper that sends rows to the recorder. It gets a socket with its start packet, and
 * one descriptor of the process. gfxmon-x11 has neither, and speaks to the recorder in its own way.
 */
typedef struct Feeder {
    const char *program;
    int recorder_fd; /* the number of the socket's other end in the recorder */
    uid_t uid;
    gid_t gid;
    int process;
    const void *start;
    size_t start_size;
} Feeder;

/* If a feeder cannot be started, the capture goes on without it and gets a note that says why. */
static void spawn_feeder(Recording *recording, const Feeder *feeder) {
    int *recorders = &recording->fds[feeder->recorder_fd - HELPER_FD_FIRST], pair[2];
    Reason why;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return;
    closep(recorders);
    *recorders = pair[0];

    _cleanup_(closep) int theirs = pair[1];
    int r = helper_spawn(feeder->program, feeder->uid, feeder->gid,
                         (int[]){theirs, feeder->process}, feeder->start ? 2 : 1,
                         &recording->feeders[feeder->recorder_fd - RECORDER_FD_GPU], &why);
    if (!feeder->start)
        return;
    if (r < 0) {
        Outbox outbox = {theirs};

        outbox_add_note(&outbox, &why);
        outbox_flush(&outbox);
        return;
    }
    send(*recorders, feeder->start, feeder->start_size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* The feeders start first, so that their start packets come before anything from the recorder. In
 * place of one that is not needed, the recorder gets /dev/null. */
static void spawn_work(void *data) {
    Recording *recording = data;
    const RecordingPlan *plan = &recording->plan;

    if (store_prepare_captures(recording->services->config, plan->uid, &recording->spawn_failure) <
        0)
        return;
    if (access(DRM_DEVICES, F_OK) == 0 || access(NVIDIA_CONTROL, F_OK) == 0)
        spawn_feeder(recording,
                     &(Feeder){GPU_PROGRAM, RECORDER_FD_GPU, plan->gpu_uid, plan->gpu_gid,
                               plan->stat, &(GpuStart){plan->profile}, sizeof(GpuStart)});
    spawn_feeder(recording, &(Feeder){MACHINE_PROGRAM, RECORDER_FD_MACHINE, plan->uid, plan->gid,
                                      plan->pidfd, &plan->machine, sizeof(plan->machine)});
    if (plan->profile)
        spawn_feeder(recording,
                     &(Feeder){X11_PROGRAM, RECORDER_FD_X11, plan->program_uid, plan->program_gid});
    helper_spawn(RECORDER_PROGRAM, plan->uid, plan->gid, recording->fds, COUNT_OF(recording->fds),
                 &recording->pid, &recording->spawn_failure);
}

static void close_handed_over(Recording *recording) {
    closep(&recording->fds[RECORDER_FD_SOCKET - HELPER_FD_FIRST]);
    for (int fd = RECORDER_FD_ROWS; fd < RECORDER_FD_END; fd++)
        closep(&recording->fds[fd - HELPER_FD_FIRST]);
}

static void fail(Recording *recording) {
    recording->status = (RecorderStatus){RECORDER_FAILED, .failure = recording->spawn_failure};
    close_handed_over(recording);
    hang_up(recording);
}

static void spawn_done(void *data) {
    Recording *recording = data;

    close_handed_over(recording);
    if (recording->spawn_failure.code)
        fail(recording);
    else
        helper_reap(recording->services->event, recording->pid);
    FOREACH_ARRAY (feeder, recording->feeders, COUNT_OF(recording->feeders))
        if (*feeder)
            helper_reap(recording->services->event, *feeder);
    recording->changed(recording->data);
}

static int connect_socket(Recording *recording, const CaptureInfo *info) {
    const Config *config = recording->services->config;
    RecorderStart start = {*info,
                           .directory_bytes_max = config->capture_bytes_per_user,
                           .capture_bytes_max = config->capture_bytes,
                           .age_max_s = config->capture_age_s,
                           .follows_failure = recording->plan.follows_failure,
                           .lost_before = recording->plan.lost_before};
    int pair[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return -errno;
    recording->socket = pair[0];
    recording->fds[0] = pair[1];

    path_of_user_state(start.directory, config->state_directory, STATE_CAPTURES,
                       recording->plan.uid);
    if (send(recording->socket, &start, sizeof(start), MSG_DONTWAIT) < 0)
        return -errno;
    return sd_event_add_io(recording->services->event, &recording->source, recording->socket,
                           EPOLLIN, on_status, recording);
}

static int open_nothing(void) {
    return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

void recording_start(Recording *recording, const Services *services, const CaptureInfo *info,
                     const RecordingPlan *plan, JobFunction *changed, void *data) {
    *recording = (Recording){
        .services = services,
        .plan = *plan,
        .changed = changed,
        .data = data,
        .socket = -1,
        .fds = {-1, plan->ring, plan->stat, plan->rows < 0 ? open_nothing() : plan->rows},
    };
    for (int fd = RECORDER_FD_GPU; fd < RECORDER_FD_END; fd++)
        recording->fds[fd - HELPER_FD_FIRST] = open_nothing();

    int r = connect_socket(recording, info);
    if (r < 0) {
        reason_set_errno(&recording->spawn_failure, REASON_HELPER_FAILED, r,
                         "starting " RECORDER_PROGRAM);
        fail(recording);
        return;
    }
    job_start(&recording->spawn, services->jobs, spawn_work, spawn_done, recording);
}

void recording_sync(Recording *recording) {
    recording->sync_wanted++;
    send_sync(recording);
}

void recording_add_late_start(Recording *recording) {
    if (!TAKE_AS(recording->late, true))
        send_command(recording, (RecorderCommand){});
}

void recording_add_note(Recording *recording, const Reason *why) {
    send_command(recording, (RecorderCommand){.note = *why});
}

static bool has_room(const Recording *recording) {
    int unread;

    return recording->socket >= 0 && !recording->finishing &&
           ioctl(recording->socket, SIOCOUTQ, &unread) >= 0 && unread <= BYTES_UNREAD_MAX;
}

void recording_add_screens(Recording *recording, const ScreenReadings *screens) {
    if (has_room(recording))
        send_command(recording, (RecorderCommand){.screens = *screens});
}

bool recording_add_mark(Recording *recording, int64_t time_ns, const char *text) {
    RecorderCommand command = {.mark_ns = time_ns};

    if (recording->marks == CAPTURE_MARKS_MAX || !has_room(recording))
        return false;
    text_escape(command.mark, sizeof(command.mark), text);
    send_command(recording, command);
    recording->marks++;
    return true;
}

void recording_add_gap(Recording *recording, int64_t from_ns, int64_t to_ns) {
    send_command(recording,
                 (RecorderCommand){.unwatched_from_ns = from_ns, .unwatched_to_ns = to_ns});
}

void recording_finish(Recording *recording, ReasonCode end, const volatile Slot *slot) {
    send_command(recording, (RecorderCommand){.end = end,
                                              .lost = slot->lost,
                                              .exit_ns = (int64_t)slot->exited_at,
                                              .exit_code = (int)slot->exit_code});
    recording->finishing = true;
}

bool recording_is_settled(const Recording *recording) {
    return recording_is_over(recording) ||
           (!recording->finishing && recording->status.state == RECORDER_RECORDING &&
            recording->status.sync == recording->sync_wanted);
}

bool recording_is_over(const Recording *recording) {
    return recording->socket < 0 && !recording->spawn.running;
}
