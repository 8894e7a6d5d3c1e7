/* SPDX-License-Identifier: MIT */
/* An ApiCall is one call of a compute function, as far as the probes have seen it. These functions
 * find its arguments by their meaning, and write its arguments and result as text. */
#pragma once

#include "daemon/apis/signature.h"
#include "daemon/common/macros.h"
#include "include/rows.h"

typedef struct Data {
    char *bytes; /* followed by a NUL; NULL if there are no bytes or some are missing */
    size_t size;
    bool is_broken;
} Data;

typedef struct ApiCall {
    const Signature *signature;
    int64_t id, start_ns, end_ns; /* end_ns is 0 unless the call was seen to return */
    uint32_t tid;
    uint16_t function;
    bool paired;
    uint64_t stack, words[CALL_WORDS_MAX], returned[RETURN_WORDS];
    Data data;
    LayerReport layer; /* what the OpenCL layer reported about the call, or zeros */
    struct Queue *queue;
    TAILQ_ENTRY(ApiCall) link;
} ApiCall;

static inline Api call_get_api(const ApiCall *call) {
    return call->signature->plan.api;
}

static inline Verb call_get_verb(const ApiCall *call) {
    return call->signature->function->verb;
}

static inline bool call_has(const ApiCall *call, Meaning meaning) {
    return call->signature->places[meaning];
}

/* Returns the argument that comes @after places after the one with @meaning, or 0 if the function
 * has none with that meaning. */
uint64_t call_argument_after(const ApiCall *call, Meaning meaning, unsigned after);

static inline uint64_t call_argument(const ApiCall *call, Meaning meaning) {
    return call_argument_after(call, meaning, 0);
}

/* Returns the words that the probe read through the pointer with @meaning, or NULL. */
const uint64_t *call_fetched(const ApiCall *call, Meaning meaning);

/* Returns the handle of the object that the call made, or 0. */
uint64_t call_product(const ApiCall *call);

/* Returns the handle of the queue or stream that the call names, or 0. */
uint64_t call_queue_handle(const ApiCall *call);

bool call_has_failed(const ApiCall *call);
bool call_is_blocking(const ApiCall *call);

/* The result is written as an empty text if it was not seen, or if the function has none. */
#define CALL_RESULT_SIZE 64
void call_write_result(const ApiCall *call, char out[CALL_RESULT_SIZE]);
void call_write_arguments(const ApiCall *call, char out[ROW_TEXT_SIZE]);

/* sizes_write() writes sizes in the form "1024x768", and returns their product. */
#define SIZES_TEXT_SIZE 64
int64_t sizes_write(char out[SIZES_TEXT_SIZE], const uint64_t *sizes, size_t count);

/* Sums and products are capped at this value, which the reader still accepts. */
#define COUNT_CEILING (INT64_C(1) << 53)

static inline int64_t capped_product(uint64_t a, uint64_t b) {
    return b && a > COUNT_CEILING / b ? COUNT_CEILING : (int64_t)(a * b);
}

static inline void capped_add(int64_t *sum, uint64_t more) {
    *sum = MIN(*sum + capped_product(more, 1), COUNT_CEILING);
}
