/* SPDX-License-Identifier: MIT */
/* How a capture is recognised, and the fixed words that its columns hold. The tables themselves are
 * in capture-schema.h. */
#pragma once

#define CAPTURE_APPLICATION_ID 0x4746584d /* "GFXM" */
#define CAPTURE_FORMAT_VERSION 2
#define CAPTURE_SUFFIX ".gfxmon"

/* These suffixes name the files beside a capture. Its owner makes them, even while it is recorded.
 * The first holds the capture's name, and the second keeps it from being deleted to make room. */
#define CAPTURE_LABEL_SUFFIX "-name"
#define CAPTURE_PIN_SUFFIX "-pinned"

/* This is the size of a mark's text or a capture's name, escaped and with its NUL. */
#define CAPTURE_LABEL_SIZE 201
#define CAPTURE_MARKS_MAX 1000

/* This is the size of a program's title, escaped and with its NUL. */
#define CAPTURE_TITLE_SIZE 256

/* The key of an environment variable in the table `info` is this, followed by its name. */
#define INFO_VARIABLE "variable."

/* These are the values of builds.role. */
#define BUILD_PROGRAM "program"
#define BUILD_DRIVER "driver"
#define BUILD_DORMANT "dormant"

/* The ids of captures and of runs are eight hexadecimal digits. */
#define CAPTURE_ID_SIZE 9

/* A capture has at most this many notes. */
#define CAPTURE_NOTES_MAX 16

/* These are the values of gaps.kind. */
#define GAP_LOST "lost"
#define GAP_STOPPED "stopped"
#define GAP_SUSPENDED "suspended"
#define GAP_UNWATCHED "unwatched"
#define GAP_PAUSED "paused"
#define GAP_UNLOGGED "unlogged"

/* These are the values of pressure.kind. */
#define PRESSURE_SWAPPING "swapping"
#define PRESSURE_THERMAL "thermal"
#define PRESSURE_QUOTA "quota"

/* These are the values of minutes.kind. */
#define MINUTES_FRAMES "frames"
#define MINUTES_FREEZES "freezes"
#define MINUTES_STARTUP "startup"
#define MINUTES_IDLE "idle"
#define MINUTES_FIGURE "figure"
#define MINUTES_SHOWN "shown"
#define MINUTES_DROPPED "dropped"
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
#define MINUTES_COLLECTIONS "collections"

/* These assignments add a new row of `minutes` to the one that has the same key. */
#define MINUTES_ADD_UP                                                                        \
    "count = count + excluded.count, measured = measured + excluded.measured, "               \
    "total = total + excluded.total, least = min(least, excluded.least), "                    \
    "most = max(most, excluded.most), last = excluded.last, bytes = bytes + excluded.bytes, " \
    "measured_bytes = measured_bytes + excluded.measured_bytes, "                             \
    "bounded = max(bounded, excluded.bounded)"

/* The enumerations below are stored as words, which daemon/common/names.h has. This one is for
 * api_functions.kind. */
typedef enum CallKind {
    CALL_OTHER,
    CALL_LAUNCH,
    CALL_TRANSFER,
    CALL_ENQUEUE, /* gives a queue any other work */
    CALL_FINISH,  /* waits for a whole queue, or for all queues */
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

/* These are the values of gpu_readings.figure. */
typedef enum GpuFigure {
    /* These figures are the program's own share. */
    FIGURE_LOAD,
    FIGURE_VIDEO_MEMORY,
    FIGURE_SYSTEM_MEMORY,

    /* These figures are of the whole device. */
    FIGURE_DEVICE_LOAD,
    FIGURE_DEVICE_MEMORY,
    FIGURE_CLOCK,
    FIGURE_MEMORY_CLOCK,
    FIGURE_POWER,
    FIGURE_TEMPERATURE,
    GPU_FIGURE_COUNT,
} GpuFigure;

/* A CodeRole says whom a function belongs to. */
typedef enum CodeRole {
    CODE_OWN,
    CODE_SYSTEM,
    CODE_DISPLAY, /* the libraries that talk to the X server or the compositor */
    CODE_DRIVER,
    CODE_COMPILER,
    CODE_GENERATED,
    CODE_CUT, /* not a function: it stands for the callers that could not be unwound */
    CODE_ROLES,
} CodeRole;

/* A WaitKind says what a thread waits for. */
typedef enum WaitKind {
    WAIT_NONE, /* only for a CPU */
    WAIT_FUTEX,
    WAIT_SLEEP,
    WAIT_POLL,
    WAIT_TRANSFER, /* in a read or a write */
    WAIT_DISK,     /* for a disk, or for any other file system */
    WAIT_FAULT,
    WAIT_OTHER,
    WAIT_COMPOSITOR, /* a window library waits for a Wayland frame callback */
    WAIT_SPIN,       /* it runs, in a loop that only pauses, yields or polls memory */
    WAIT_CLOCK,      /* it runs, in a loop that only reads the clock */
    WAIT_YIELD,      /* it is in one of those loops, and another thread has its CPU */
    WAIT_KINDS,
} WaitKind;
