/* SPDX-License-Identifier: MIT */
/*
 * The structures that a program's copy of Intel's ittnotify shares with a collector on x86-64, and
 * the names by which gfxmon's collector is found. Later versions of ittnotify only add members at
 * the end.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>

#define ITT_COLLECTOR "gfxmon-itt.so"
#define ITT_COLLECTOR_VARIABLE "INTEL_LIBITTNOTIFY64"

#define ITT_MAGIC "\xed\xab\xab\xec\x0d\xee\xda\x30"
#define ITT_MAGIC_BYTES 8

typedef struct IttFunction {
    const char *name; /* NULL ends the list */
    void **pointer;
    void *before_init, *without_collector;
    int group;
} IttFunction;

/* In IttDomain, IttString and IttCounter, the member `own` is for the collector's use. */
typedef struct IttDomain {
    volatile int enabled;
    const char *name;
    void *wide_name;
    int unused;
    void *own;
    struct IttDomain *next;
} IttDomain;

typedef struct IttString {
    const char *text;
    void *wide_text;
    int unused;
    void *own;
    struct IttString *next;
} IttString;

typedef enum IttType {
    ITT_UNTYPED,
    ITT_U64,
    ITT_S64,
    ITT_U32,
    ITT_S32,
    ITT_U16,
    ITT_S16,
    ITT_FLOAT,
    ITT_DOUBLE,
} IttType;

typedef struct IttCounter {
    const char *name;
    void *wide_name;
    const char *domain;
    void *wide_domain;
    IttType type;
    long index;
    int unused;
    void *own;
    struct IttCounter *next;
} IttCounter;

typedef struct IttId {
    uint64_t parts[3];
} IttId;

typedef struct IttClock {
    uint64_t frequency, base;
} IttClock;

typedef void IttClockFunction(IttClock *clock, void *data);

/* The value of IttGlobal.state once ittnotify has found that the environment names no collector. */
#define ITT_NO_COLLECTOR 2

/* The lists in here hold what the program created before the collector was loaded. */
typedef struct IttGlobal {
    char magic[ITT_MAGIC_BYTES];
    unsigned long major, minor, build;
    long initialised, mutex_initialised, atomic_counter;
    pthread_mutex_t mutex;
    void *collector, *error_handler, *path;
    IttFunction *functions;
    void *next, *threads;
    IttDomain *domains;
    IttString *strings;
    int state;
    IttCounter *counters; /* exists only if ittnotify has __itt_counter_create_typed() */
} IttGlobal;
