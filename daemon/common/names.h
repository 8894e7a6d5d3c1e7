/* SPDX-License-Identifier: MIT */
/* The names of APIs and of other enums, as the log, the bus and captures spell them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "include/capture-format.h"
#include "include/event.h"

/* How a capture was asked for. */
typedef enum Via {
    VIA_NONE,
    VIA_AUTO,
    VIA_ATTACH,
    VIA_IMPORT, /* the capture was made from another tool's log */
    VIA_RUN,
} Via;

/* The causes of a stutter. docs/stutters.md says how each one is recognised. */
typedef enum Cause {
    CAUSE_UNKNOWN,
    CAUSE_CPU,
    CAUSE_LOCK,
    CAUSE_SLEEP,
    CAUSE_IO,
    CAUSE_SCHEDULING,
    CAUSE_COMPILE,
    CAUSE_PRESENT,
    CAUSE_GC,
    CAUSE_COUNT,
} Cause;

const char *via_name(Via via);
const char *api_name(Api api);

/* Lists the APIs in the bit set @apis, separated by commas. */
#define API_LIST_SIZE 64
void api_list(char out[API_LIST_SIZE], unsigned apis);

/* Describes an amount of work: "2 frames", "1 launch", or both. */
#define WORK_WORDS_SIZE 64
const char *work_words(char out[WORK_WORDS_SIZE], uint64_t frames, uint64_t launches);
#define WORK_WORDS(frames, launches) \
    work_words((char[WORK_WORDS_SIZE]){0}, (uint64_t)(frames), (uint64_t)(launches))

extern const char *const cause_names[CAUSE_COUNT];
extern const char *const call_kind_names[CALL_KINDS];
extern const char *const direction_names[DIRECTIONS];
extern const char *const gpu_figure_names[GPU_FIGURE_COUNT];
extern const char *const code_role_names[CODE_ROLES];
extern const char *const wait_kind_names[WAIT_KINDS];
extern const char *const counter_names[COUNTER_COUNT];

/* Returns the index of @name among the @count @names, or else @otherwise. */
int name_find(const char *const *names, int count, const char *name, int otherwise);

/* Parses a comma-separated list of counters into a bit set. "all" selects every counter. */
#define COUNTERS_WORDS "cycles, instructions, cache-misses, branch-misses and page-faults"
bool counters_parse(const char *text, unsigned *counters);
