/* SPDX-License-Identifier: MIT */
/* How a capture is recognised. Its tables are in capture-schema.h. */
#pragma once

#define CAPTURE_APPLICATION_ID 0x4746584d /* "GFXM" */
#define CAPTURE_FORMAT_VERSION 2
#define CAPTURE_SUFFIX ".gfxmon"

/* Files beside a capture, whose names are its name and these. Its owner makes them, also while it
 * is recorded. The first holds the name that it was given, and the second keeps it from retention.
 */
#define CAPTURE_LABEL_SUFFIX "-name"
#define CAPTURE_PIN_SUFFIX "-pinned"

/* Of a moment's text and of that name, escaped and with the NUL. */
#define CAPTURE_LABEL_SIZE 201
#define CAPTURE_MOMENTS_MAX 1000

/* Values of builds.role. */
#define BUILD_PROGRAM "program"
#define BUILD_DRIVER "driver"
#define BUILD_DORMANT "dormant"

/* The ids of captures and of runs are eight hexadecimal digits. */
#define CAPTURE_ID_SIZE 9

/* The table of notes has no more rows. */
#define CAPTURE_NOTES_MAX 16

/* Values of gaps.kind. */
#define GAP_LOST "lost"
#define GAP_STOPPED "stopped"
#define GAP_SUSPENDED "suspended"
#define GAP_UNWATCHED "unwatched"
#define GAP_PAUSED "paused"
#define GAP_UNLOGGED "unlogged"

/* Values of pressure.kind. */
#define PRESSURE_SWAPPING "swapping"
#define PRESSURE_THERMAL "thermal"
#define PRESSURE_QUOTA "quota"

/* Values of minutes.kind. */
#define MINUTES_FRAMES "frames"
#define MINUTES_FREEZES "freezes"
#define MINUTES_STARTUP "startup"
#define MINUTES_IDLE "idle"
#define MINUTES_FIGURE "figure"
#define MINUTES_GAPS "gaps"
#define MINUTES_CALLS "calls"
#define MINUTES_ERRORS "errors"
#define MINUTES_KERNEL "kernel"
#define MINUTES_LAUNCHES "launches"
#define MINUTES_TRANSFERS "transfers"
#define MINUTES_TASKS "tasks"
#define MINUTES_GAUGE "counter"
#define MINUTES_USAGE "usage"
#define MINUTES_PRESSURE "pressure"
#define MINUTES_GPU "gpu"
#define MINUTES_SERIES "series"

/* These assignments add a new row of `minutes` to the one that has the same key. */
#define MINUTES_ADD_UP                                                                        \
    "count = count + excluded.count, measured = measured + excluded.measured, "               \
    "total = total + excluded.total, least = min(least, excluded.least), "                    \
    "most = max(most, excluded.most), last = excluded.last, bytes = bytes + excluded.bytes, " \
    "measured_bytes = measured_bytes + excluded.measured_bytes, "                             \
    "bounded = max(bounded, excluded.bounded)"

/* daemon/common/names.h has the words for the rest. Values of api_functions.kind: */
typedef enum CallKind {
    CALL_OTHER,
    CALL_LAUNCH,
    CALL_TRANSFER,
    CALL_ENQUEUE, /* it gives a queue other work */
    CALL_FINISH,  /* it waits for a whole queue, or for all */
    CALL_WAIT,
    CALL_BUILD,
    CALL_KINDS,
} CallKind;

typedef enum Direction {
    DIRECTION_TO_DEVICE,
    DIRECTION_FROM_DEVICE,
    DIRECTION_ON_DEVICE,
    DIRECTION_UNKNOWN,
    DIRECTIONS,
} Direction;

/* Values of gpu_readings.figure. */
typedef enum GpuFigure {
    /* The program's own. */
    FIGURE_LOAD,
    FIGURE_VIDEO_MEMORY,
    FIGURE_SYSTEM_MEMORY,

    /* The whole device's. */
    FIGURE_DEVICE_LOAD,
    FIGURE_DEVICE_MEMORY,
    FIGURE_CLOCK,
    FIGURE_MEMORY_CLOCK,
    FIGURE_POWER,
    FIGURE_TEMPERATURE,
    GPU_FIGURE_COUNT,
} GpuFigure;

/* Whose a function is. */
typedef enum CodeRole {
    CODE_OWN,
    CODE_SYSTEM,
    CODE_DISPLAY, /* the libraries that talk to the X server or the compositor */
    CODE_DRIVER,
    CODE_COMPILER,
    CODE_GENERATED,
    CODE_CUT, /* no function: it stands for the callers of a stack that could not be unwound */
    CODE_ROLES,
} CodeRole;

/* What a thread that does not run is in. */
typedef enum WaitKind {
    WAIT_NONE, /* it waits for a CPU only */
    WAIT_FUTEX,
    WAIT_SLEEP,
    WAIT_POLL,
    WAIT_TRANSFER, /* a read or a write */
    WAIT_DISK,
    WAIT_FAULT,
    WAIT_OTHER,
    WAIT_KINDS,
} WaitKind;
