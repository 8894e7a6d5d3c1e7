/* SPDX-License-Identifier: MIT */
/* The input is a byte of flags and a script (script.h). Nothing that a program or a helper sends
 * makes the recorder fail, and nothing that a program sends makes its capture unreadable. */
#include <sys/socket.h>

#include "daemon/common/clock.h"
#include "daemon/helpers/record/intake.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/script.h"

#define START_NS (10 * NS_PER_S)

enum {
    FLAG_WATCH = 1 << 0,
    FLAG_DETACHED = 1 << 1,
};

/* Making a file and reading it takes many times as long as the rest, so most inputs share one file
 * that is never read. */
#define READ_ONE_IN 8

FUZZ_READER_KEEPS_ITS_MEMORY

typedef struct Recording {
    Timeline timeline;
    Annotations annotations;
    Tracer tracer;
    uint64_t frames_sent, packets_sent;
} Recording;

static void take_event(Recording *recording, const Event *event) {
    intake_event(&recording->timeline, &recording->annotations, &recording->tracer, event);
    recording->frames_sent += event->role <= ROLE_PRESENT_VULKAN || event->role == ROLE_MARKER;
}

static void take_packet(Recording *recording, Writer *writer, Bytes packet) {
    uint64_t rows = writer->rows;
    int ends[2];

    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0);
    REQUIRE(send(ends[0], packet.start, packet.size, 0) == (ssize_t)packet.size);
    close(ends[0]);
    intake_take(ends[1], SENDER_UNWINDER | SENDER_GPU | SENDER_MACHINE, writer);
    close(ends[1]);
    REQUIRE(writer->rows - rows <= packet.size / 2);
    recording->packets_sent++;
}

static void record(Recording *recording, Writer *writer, uint8_t flags, Script script) {
    Step step;
    Pace pace;

    timeline_init(&recording->timeline, writer, START_NS);
    writer->observer = judge_take_row;
    writer->observer_data = &recording->timeline.judge;
    tracer_init(&recording->tracer, writer, !(flags & FLAG_WATCH));
    recording->annotations = (Annotations){&recording->timeline};

    while (script_next(&script, &step))
        if (step.action == ACTION_ROWS)
            take_packet(recording, writer, step.own);
        else
            take_event(recording, &step.event);

    timeline_read_pace(&recording->timeline, (int64_t)script.time_ns, &pace);
    annotations_read_pace(&recording->annotations, (int64_t)script.time_ns, &pace);
    annotations_finish(&recording->annotations, (int64_t)script.time_ns, !(flags & FLAG_DETACHED),
                       false);
    tracer_finish(&recording->tracer, !(flags & FLAG_DETACHED));
    judge_catch_up(&recording->timeline.judge, INT64_MAX);
    writer->observer = NULL;
    timeline_clear(&recording->timeline);

    /* These take a megabyte for each input, which is too much to leak. */
    free(recording->annotations.names);
    free(recording->annotations.domains);

    REQUIRE(!writer->failure.code);
    REQUIRE(recording->timeline.frames <= recording->frames_sent);
}

static void open_writer(Writer *writer, const char *id) {
    CaptureInfo info = {.via = VIA_RUN, .start_ns = START_NS};
    char path[PATH_MAX];

    COPY_STRING(info.id, id);
    FORMAT(path, "%s" CAPTURE_SUFFIX, id);
    capture_file_delete(path);
    REQUIRE(writer_open(writer, ".", &info) >= 0);
}

static void record_and_read(Recording *recording, uint8_t flags, Script script) {
    Writer writer;

    open_writer(&writer, "00000001");
    record(recording, &writer, flags, script);
    REQUIRE(writer_commit(&writer) >= 0);
    writer_close(&writer);

    int64_t frames = require_sound_file("00000001" CAPTURE_SUFFIX);
    REQUIRE(frames < 0 ? recording->packets_sent : (uint64_t)frames == recording->timeline.frames);
}

static void record_and_forget(Recording *recording, uint8_t flags, Script script) {
    static Writer writer;

    if (!writer.file.db)
        open_writer(&writer, "00000002");
    record(recording, &writer, flags, script);
    REQUIRE(sqlite3_exec(writer.file.db, "ROLLBACK; BEGIN", NULL, NULL, NULL) == SQLITE_OK);
    memset(writer.notes, 0, sizeof(writer.notes));
}

bool fuzz_read(const uint8_t *bytes, size_t size) {
    Recording recording = {};

    if (!size)
        return false;
    (size % READ_ONE_IN ? record_and_forget : record_and_read)(
        &recording, bytes[0], (Script){{bytes + 1, size - 1}, START_NS});
    return recording.timeline.frames || tracer_count_launches(&recording.tracer, &(uint32_t){0});
}
