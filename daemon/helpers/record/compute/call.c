/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/compute/call.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/common/text.h"

#define CU_STREAM_LEGACY 1
#define CU_STREAM_PER_THREAD 2
#define CU_LAUNCH_CONFIG_STREAM 4
#define STRING_SHOWN 160

static uint64_t value_at(const ApiCall *call, unsigned index) {
    char sign = call->signature->parameters[index].sign;

    return sign == '#' || sign == '%' ? (uint32_t)call->words[index] : call->words[index];
}

uint64_t call_argument_after(const ApiCall *call, Meaning meaning, unsigned after) {
    return call_has(call, meaning) ? value_at(call, call->signature->places[meaning] - 1 + after)
                                   : 0;
}

const uint64_t *call_fetched(const ApiCall *call, Meaning meaning) {
    const Parameter *parameter =
        call_argument(call, meaning)
            ? &call->signature->parameters[call->signature->places[meaning] - 1]
            : NULL;

    return parameter && parameter->fetch_count ? call->words + parameter->fetched : NULL;
}

uint64_t call_product(const ApiCall *call) {
    return call->returned[call->signature->returns_object ? RETURN_VALUE : RETURN_OUT];
}

uint64_t call_queue_handle(const ApiCall *call) {
    const uint64_t *config = call_fetched(call, MEANS_STRUCTURE);
    Verb verb = call_get_verb(call);
    uint64_t handle = verb == VERB_LAUNCH && config ? config[CU_LAUNCH_CONFIG_STREAM]
                                                    : call_argument(call, MEANS_QUEUE);

    if (call_get_api(call) != API_CUDA || (verb < VERB_LAUNCH && !call_has(call, MEANS_QUEUE)))
        return handle;
    if (!handle)
        handle = strstr(call->signature->function->name, "_pt") ? CU_STREAM_PER_THREAD
                                                                : CU_STREAM_LEGACY;

    /* Each thread's default stream gets an odd number, because no real handle is odd. */
    return handle == CU_STREAM_PER_THREAD ? (uint64_t)call->tid << 1 | 1 : handle;
}

/* Returns false if the call has no result code. A function that returns an object reports why it
 * failed only if the program passed a pointer for that. */
static bool find_code(const ApiCall *call, int32_t *code) {
    const Signature *signature = call->signature;

    *code = (int32_t)call->returned[signature->returns_code ? RETURN_VALUE : RETURN_STATUS];
    return signature->returns_code || call_argument(call, MEANS_STATUS) ||
           (call_has(call, MEANS_STATUS) && call_product(call));
}

bool call_has_failed(const ApiCall *call) {
    int32_t code;

    if (!call->end_ns)
        return false;
    if (!find_code(call, &code))
        return (call->signature->makes || call_has(call, MEANS_STATUS)) && !call_product(call);
    return code < 0 || (code && call->signature->table->fails_above_zero);
}

/* Of CUDA's copies, only a synchronous one from the device is sure to be done when it returns. */
bool call_is_blocking(const ApiCall *call) {
    return call_argument(call, MEANS_BLOCKING) ||
           (call_get_verb(call) == VERB_FROM_DEVICE && !call_has(call, MEANS_QUEUE));
}

void call_write_result(const ApiCall *call, char out[CALL_RESULT_SIZE]) {
    int32_t code;
    bool has_code = call->end_ns && find_code(call, &code);
    const char *name = has_code ? call->signature->table->name_result(code) : NULL;

    if (has_code && !name)
        snprintf(out, CALL_RESULT_SIZE, "%d", code);
    else
        snprintf(out, CALL_RESULT_SIZE, "%s", name ?: call_has_failed(call) ? "NULL" : "");
}

int64_t sizes_write(char out[SIZES_TEXT_SIZE], const uint64_t *sizes, size_t count) {
    int64_t product = 1;

    out[0] = '\0';
    for (size_t i = 0; i < MIN(count, 3); i++) {
        out += sprintf(out, "%s%" PRIu64, i ? "x" : "", sizes[i]);
        product = capped_product(product, sizes[i]);
    }
    return product;
}

static void write_value(const ApiCall *call, unsigned index, char out[STRING_SHOWN + 3]) {
    const Parameter *parameter = &call->signature->parameters[index];
    Meaning meaning = parameter->meaning;
    uint64_t value = value_at(call, index);

    if (parameter->sign == '>' && value && !call_has_failed(call) && call->returned[RETURN_OUT]) {
        sprintf(out, "[0x%" PRIx64 "]", call->returned[RETURN_OUT]);
    } else if (parameter->sign == '\'' && value && !call->data.is_broken) {
        out[0] = '"';
        text_escape(out + 1, STRING_SHOWN, call->data.bytes ?: "");
        memcpy(out + strlen(out), "\"", sizeof("\""));
    } else if (value && meaning >= MEANS_REGION && meaning <= MEANS_LOCAL_SIZE &&
               parameter->fetch_count) {
        sizes_write(out, call->words + parameter->fetched,
                    call_has(call, MEANS_DIMENSIONS) ? MAX(call_argument(call, MEANS_DIMENSIONS), 1)
                                                     : 3);

        /* An origin is written with colons, because "0x0" would look like a hexadecimal number. */
        while (meaning == MEANS_ORIGIN && (out = strchr(out, 'x')))
            *out = ':';
    } else {
        sprintf(out,
                !value || parameter->sign == '#' || parameter->sign == '=' ? "%" PRIu64
                                                                           : "0x%" PRIx64,
                value);
    }
}

void call_write_arguments(const ApiCall *call, char out[ROW_TEXT_SIZE]) {
    const Signature *signature = call->signature;
    char value[STRING_SHOWN + 3], *at = out;

    for (unsigned i = 0; i < signature->plan.argument_count; i++) {
        const Parameter *parameter = &signature->parameters[i];

        write_value(call, i, value);
        if (at + parameter->length + strlen(value) + sizeof(", = -> 0x0123456789abcdef") >
            out + ROW_TEXT_SIZE)
            break;
        at = mempcpy(stpcpy(at, i ? ", " : ""), parameter->name, parameter->length);
        at = stpcpy(stpcpy(at, "="), value);
    }
    *at = '\0';
    if (signature->returns_object && call_product(call))
        sprintf(at, " -> 0x%" PRIx64, call_product(call));
}
