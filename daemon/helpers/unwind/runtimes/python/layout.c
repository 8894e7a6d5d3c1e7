/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/python/layout.h"

#define WORD sizeof(uint64_t)
#define BLOCK_BYTES (CALL_LIST_BLOCK_WORDS * WORD)

/* Layouts are frozen from the first release candidate on. */
#define LEVEL_CANDIDATE 0xc

/* _Py_DebugOffsets begins with this text, the version, and whether the build is free-threaded. */
#define COOKIE "xdebugpy"
#define OFFSET_MAX (1 << 20)

/* Each row has a member of PythonLayout; its value in 3.11 and 3.12; and the place of its value
 * within the _Py_DebugOffsets of 3.13 and 3.14, or 0 if it has none. */
/* clang-format off */
#define MEMBERS(X) \
    X(interpreters,    40,  40,  40,  40) \
    X(threads,         16,  72,  72,  72) \
    X(next_thread,      8,   8, 168, 192) \
    X(thread_id,      152, 136, 192, 216) \
    X(top,             56,  56, 184, 208) \
    X(previous,        48,   8, 232, 256) \
    X(code,            32,   0, 240, 264) \
    X(instruction,     56,  56, 248, 272) \
    X(owner,           69,  70, 264, 288) \
    X(copy_index,       0,   0,   0, 304) \
    X(first_line,      72,  68, 312, 352) \
    X(file,           112, 112, 280, 320) \
    X(name,           120, 120, 288, 328) \
    X(qualified_name, 128, 128, 296, 336) \
    X(line_table,     136, 136, 304, 344) \
    X(bytecode,       184, 192, 344, 384) \
    X(copies,           0,   0,   0, 392) \
    X(object_size,     16,  16, 352, 400) \
    X(ascii_size,      48,  40, 560, 640)
/* clang-format on */
#define MINOR_FIRST 11
#define MINOR_PUBLISHING 13
#define MINOR_LAST 14

static const struct {
    size_t member;
    uint16_t by_version[MINOR_LAST - MINOR_FIRST + 1];
} members[] = {
#define MEMBER_ROW(name, ...) {offsetof(PythonLayout, name), {__VA_ARGS__}},
    MEMBERS(MEMBER_ROW)};

/* Returns UINT64_MAX for a word that the table is too short for. */
static uint64_t published(Bytes table, size_t at) {
    uint64_t value = UINT64_MAX;

    if (at + WORD <= table.size)
        memcpy(&value, table.start + at, WORD);
    return value;
}

static bool is_in_block(uint32_t offset, size_t size) {
    return offset < BLOCK_BYTES && offset % size == 0;
}

static bool can_be_followed(uint32_t offset) {
    return offset < CALL_LIST_POINTER_WORDS * WORD && offset % WORD == 0;
}

static bool fits_blocks(const PythonLayout *layout) {
    uint32_t block = python_code_block(layout);

    return layout->line_table >= BLOCK_BYTES + layout->object_size && layout->line_table < 1024 &&
           layout->object_size == (layout->is_free_threaded ? 4 : 2) * WORD &&
           can_be_followed(layout->previous) && can_be_followed(layout->code) &&
           is_in_block(layout->instruction, WORD) && is_in_block(layout->owner, 1) &&
           is_in_block(layout->copy_index, sizeof(int32_t)) &&
           is_in_block(layout->first_line - block, sizeof(int32_t)) &&
           is_in_block(layout->file - block, WORD) && can_be_followed(layout->name - block) &&
           is_in_block(layout->qualified_name - block, WORD);
}

int python_layout_read(PythonLayout *layout, uint32_t version, Bytes runtime, Reason *why) {
    unsigned major = version >> 24, minor = version >> 16 & 0xff;
    bool publishes = minor >= MINOR_PUBLISHING;

    if (major != 3 || minor < MINOR_FIRST || minor > MINOR_LAST)
        return reason_set(why, REASON_RUNTIME_UNREADABLE,
                          "Python %u.%u is not among the versions 3.%u to 3.%u that gfxmon reads",
                          major, minor, MINOR_FIRST, MINOR_LAST);
    if ((version >> 4 & 0xf) < LEVEL_CANDIDATE)
        return reason_set(why, REASON_RUNTIME_UNREADABLE,
                          "this Python 3.%u is an alpha or a beta version", minor);

    bool is_sound = !publishes || (published(runtime, WORD) == version &&
                                   memcmp(runtime.start, COOKIE, WORD) == 0);

    *layout = (PythonLayout){minor, publishes && published(runtime, 2 * WORD)};
    FOREACH_ARRAY (row, members, COUNT_OF(members)) {
        uint64_t value = row->by_version[minor - MINOR_FIRST];

        if (publishes && value)
            value = published(runtime, value);
        is_sound &= value < OFFSET_MAX;
        *(uint32_t *)((char *)layout + row->member) = (uint32_t)value;
    }
    if (!is_sound || !fits_blocks(layout))
        return reason_set(why, REASON_RUNTIME_UNREADABLE,
                          "this Python 3.%u has its structures in an unknown layout", minor);
    return 0;
}

/* A string's length and then its hash follow the header of the object. */
CallListPlan python_layout_plan(const PythonLayout *layout, uint64_t runtime) {
    uint32_t block = python_code_block(layout);

    return (CallListPlan){
        .root = runtime + layout->interpreters + WORD,
        .first_thread = layout->threads,
        .next_thread = layout->next_thread,
        .thread_pointer = layout->thread_id,
        .top = layout->top,
        .is_indirect = layout->minor < 13,
        .indirect_top = layout->minor == 11 ? CFRAME_CURRENT_3_11 : 0,
        .next_word = layout->previous / WORD,
        .object_word = layout->code / WORD,
        .object_block = block,
        .name_word = (layout->name - block) / WORD,
        .name_hash = layout->object_size + WORD,
    };
}
