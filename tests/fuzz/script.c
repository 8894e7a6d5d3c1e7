/* SPDX-License-Identifier: MIT */
#include "tests/fuzz/script.h"

#include <string.h>

#include "daemon/apis/signature.h"
#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

#define STACK_TOP 0x7000

/* Fills in @step's event, which has its time, its thread and its count of lost events. */
typedef void Maker(Script *script, Step *step);

static Bytes take_bytes(Bytes *from, size_t size) {
    Bytes taken = {from->start, MIN(size, from->size)};

    *from = (Bytes){from->start + taken.size, from->size - taken.size};
    return taken;
}

static uint64_t take_raw(Bytes *from, size_t size) {
    Bytes taken = take_bytes(from, size);
    uint64_t number = 0;

    memcpy(&number, taken.start, taken.size);
    return number;
}

static uint64_t take_number(Bytes *from) {
    uint64_t byte = take_raw(from, 1);

    if (byte == NUMBER_WHOLE)
        return take_raw(from, sizeof(uint64_t));
    return byte < NUMBER_POWERS ? byte : UINT64_MAX >> 2 * (UINT8_MAX - byte);
}

static void make_graphics(Script *script, Step *step) {
    Event *event = &step->event;

    event->role = take_number(&step->own) % ROLE_DEVICE_QUEUE;
    event->api = take_number(&step->own) % (API_VULKAN + 1);
    event->handle = take_number(&step->own);
    event->window = take_number(&step->own);
    event->width = take_number(&step->own);
    event->height = take_number(&step->own);
    event->mode = (int32_t)take_number(&step->own);
}

static void make_mark(Script *script, Step *step) {
    Event *event = &step->event;

    event->role = ROLE_MARKER;
    event->api = API_ITT;
    event->kind = take_number(&step->own);
    event->value = take_number(&step->own);
    if (event->kind == ANNOTATION_FRAME || event->kind == ANNOTATION_TASK)
        event->start = event->time - event->value;
    event->end = event->time - take_number(&step->own);
    FOREACH_ARRAY (name, event->names, ANNOTATION_NAMES)
        *name = take_number(&step->own);
    event->depth = take_number(&step->own);
}

static void make_name(Script *script, Step *step) {
    step->event = (Event){.value = (uint16_t)take_number(&step->own) ?: 1, .role = ROLE_NAME};
    memcpy(step->name.text, step->own.start, MIN(step->own.size, sizeof(step->name.text) - 1));
}

static void finish_call(Script *script, Step *step, size_t words) {
    CallHead *head = &step->call.head;

    head->api = call_api(head->function);
    head->size = offsetof(CallEvent, words) + words * sizeof(uint64_t);
    head->data = TAKE_AS(script->threads[head->tid - 1].data_bytes, 0);
}

static void make_call(Script *script, Step *step) {
    CallHead *head = &step->call.head;
    Signature signature;

    head->role = ROLE_CALL;
    head->function = take_raw(&step->own, 2) % CALL_FUNCTIONS_MAX;
    while (!call_at(head->function))
        head->function /= 2;
    head->paired = take_number(&step->own) & 1 && !call_is_internal(head->function);
    step->call.stack = STACK_TOP - take_number(&step->own);

    signature_parse(&signature, head->function);
    FOREACH_ARRAY (word, step->call.words, signature.plan.word_count)
        *word = take_number(&step->own);
    finish_call(script, step, signature.plan.word_count);
    if (!call_is_internal(head->function))
        script->threads[head->tid - 1].call = *head;
}

static void make_return(Script *script, Step *step) {
    CallHead *head = &step->call.head;
    __u64 *words = step->call.words;
    Signature signature;

    head->role = ROLE_RETURN;
    head->function = script->threads[head->tid - 1].call.function;
    signature_parse(&signature, head->function);
    words[RETURN_STATUS] = (uint32_t)take_number(&step->own);
    words[RETURN_OUT] = take_number(&step->own);
    words[RETURN_VALUE] = words[signature.returns_code ? RETURN_STATUS : RETURN_OUT];
    step->call.stack = STACK_TOP - take_number(&step->own);
    finish_call(script, step, RETURN_WORDS);
}

static void make_data(Script *script, Step *step) {
    CallHead *head = &step->data.head;
    uint64_t *sent = &script->threads[head->tid - 1].data_bytes;

    head->role = ROLE_DATA;
    head->size = sizeof(*head) + step->own.size;
    head->data = TAKE_AS(*sent, *sent + step->own.size);
    memcpy(step->data.bytes, step->own.start, step->own.size);
}

/* A break can also lose events. */
static void make_break(Script *script, Step *step) {
    static const Role roles[] = {ROLE_STOPPED, ROLE_SUSPENDED, ROLE_BACK_OFF, ROLE_DRAWS};

    step->event.role = roles[take_number(&step->own) % COUNT_OF(roles)];
    step->event.start = step->event.time - take_number(&step->own) % NS_PER_S;
    script->lost += take_raw(&step->own, 1);
}

static void make_message(Script *script, Step *step) {
    Event *event = &step->event;

    event->role = ROLE_MESSAGE;
    event->kind = take_number(&step->own);
    event->handle = take_number(&step->own);
    event->end = event->time - take_number(&step->own);
    event->mode = (int32_t)take_number(&step->own);
}

bool script_next(Script *script, Step *step) {
    static Maker *const makers[ACTIONS] = {make_graphics, make_mark, make_name,  make_call,
                                           make_return,   make_data, make_break, make_message};

    if (!script->rest.size)
        return false;
    memset(step, 0, sizeof(*step));
    step->action = take_raw(&script->rest, 1) % ACTIONS;
    step->event.tid = 1 + take_raw(&script->rest, 1) % SCRIPT_THREADS;
    step->event.time = script->time_ns += take_raw(&script->rest, 1) * NS_PER_MS;
    step->event.lost = script->lost;
    step->own = take_bytes(&script->rest, take_raw(&script->rest, 1));
    if (makers[step->action])
        makers[step->action](script, step);
    return true;
}
