/* SPDX-License-Identifier: MIT */
/* Says where CPython keeps what a stack needs. That changes with each minor version, and between
 * the usual build and the free-threaded one. From 3.13 on the interpreter publishes its offsets, in
 * a table whose own layout still depends on the version. */
#pragma once

#include <string.h>

#include "daemon/common/binary/pe.h"
#include "daemon/common/reason.h"
#include "include/call-list.h"

/* All offsets count bytes. The comments give CPython's names. */
typedef struct PythonLayout {
    unsigned minor;
    bool is_free_threaded;
    uint32_t interpreters; /* _PyRuntimeState.interpreters.head, which `main` follows */
    uint32_t threads;      /* PyInterpreterState.threads.head */
    uint32_t next_thread, thread_id, top; /* PyThreadState; `top` is cframe or current_frame */

    uint32_t previous, code, instruction, owner; /* _PyInterpreterFrame */
    uint32_t copy_index;                         /* its tlbc_index, or 0 */

    uint32_t first_line, file, name, qualified_name, line_table, bytecode; /* PyCodeObject */
    uint32_t copies;                                                       /* its co_tlbc, or 0 */

    uint32_t object_size, ascii_size; /* of PyObject and PyASCIIObject */
} PythonLayout;

/* The members of _PyCFrame in 3.11, and the offset of _PyInterpreterFrame.is_entry there. */
#define CFRAME_CURRENT_3_11 8
#define CFRAME_PREVIOUS_3_11 16
#define FRAME_IS_ENTRY_3_11 68

/* Fills in @layout for the interpreter whose Py_Version is @version, and whose _PyRuntime begins
 * with @runtime. */
int python_layout_read(PythonLayout *layout, uint32_t version, Bytes runtime, Reason *why);

/* Describes the frames of the interpreter whose _PyRuntime is at @runtime. */
CallListPlan python_layout_plan(const PythonLayout *layout, uint64_t runtime);

/* Returns where in a code object the part begins that a ListedCall has. */
static inline uint32_t python_code_block(const PythonLayout *layout) {
    return layout->line_table + sizeof(uint64_t) - CALL_LIST_BLOCK_WORDS * sizeof(uint64_t);
}

/* Returns the member of @size bytes at @offset in a block of a ListedCall. The offsets of a layout
 * are known to lie within their blocks. */
static inline uint64_t python_member(const __u64 *block, uint32_t offset, size_t size) {
    uint64_t value = 0;

    memcpy(&value, (const char *)block + offset, size);
    return value;
}
