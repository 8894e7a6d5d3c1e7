/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/wait-kinds.h"

#include <string.h>

#include "daemon/common/binary/references.h"
#include "daemon/common/macros.h"
#include "daemon/helpers/unwind/core/walk.h"
#include "include/syscalls.h"

/* A loop that only waits is no longer than this. */
#define LOOP_BYTES_MAX 32

/* A window library's function that swaps is within this many calls of its poll(), and is no longer
 * than this. */
#define SWAP_DEPTH_MAX 6
#define SWAP_BYTES_MAX 2048

WaitKind kind_of_syscall(const Evidence *record) {
    static const struct {
        int on_64bit, on_32bit;
        WaitKind kind;
    } calls[] = {
        {202, 240, WAIT_FUTEX},    /* futex */
        {449, 422, WAIT_FUTEX},    /* futex_waitv, futex_time64 */
        {65, 449, WAIT_FUTEX},     /* semop, futex_waitv */
        {73, 143, WAIT_FUTEX},     /* flock */
        {35, 162, WAIT_SLEEP},     /* nanosleep */
        {230, 267, WAIT_SLEEP},    /* clock_nanosleep */
        {219, 407, WAIT_SLEEP},    /* restart_syscall, clock_nanosleep_time64 */
        {7, 168, WAIT_POLL},       /* poll */
        {271, 309, WAIT_POLL},     /* ppoll */
        {23, 142, WAIT_POLL},      /* select */
        {270, 308, WAIT_POLL},     /* pselect6 */
        {232, 256, WAIT_POLL},     /* epoll_wait */
        {281, 319, WAIT_POLL},     /* epoll_pwait */
        {441, 414, WAIT_POLL},     /* epoll_pwait2, ppoll_time64 */
        {0, 3, WAIT_TRANSFER},     /* read */
        {17, 180, WAIT_DISK},      /* pread64 */
        {19, 145, WAIT_TRANSFER},  /* readv */
        {295, 333, WAIT_DISK},     /* preadv */
        {327, 378, WAIT_TRANSFER}, /* preadv2 */
        {1, 4, WAIT_TRANSFER},     /* write */
        {18, 181, WAIT_DISK},      /* pwrite64 */
        {74, 118, WAIT_DISK},      /* fsync */
        {75, 148, WAIT_DISK},      /* fdatasync */
        {45, 371, WAIT_TRANSFER},  /* recvfrom */
        {47, 372, WAIT_TRANSFER},  /* recvmsg */
        {257, 295, WAIT_DISK},     /* openat */
        {2, 5, WAIT_DISK},         /* open */
        {437, 437, WAIT_DISK},     /* openat2 */
        {4, 195, WAIT_DISK},       /* stat */
        {5, 197, WAIT_DISK},       /* fstat */
        {6, 196, WAIT_DISK},       /* lstat */
        {262, 300, WAIT_DISK},     /* fstatat */
        {332, 383, WAIT_DISK},     /* statx */
        {21, 33, WAIT_DISK},       /* access */
        {269, 307, WAIT_DISK},     /* faccessat */
        {439, 439, WAIT_DISK},     /* faccessat2 */
        {89, 85, WAIT_DISK},       /* readlink */
        {217, 220, WAIT_DISK},     /* getdents64 */
        {82, 38, WAIT_DISK},       /* rename */
        {87, 10, WAIT_DISK},       /* unlink */
        {83, 39, WAIT_DISK},       /* mkdir */
        {SYSCALL_ON_FILE, SYSCALL_ON_FILE, WAIT_DISK},
        {SYSCALL_NTSYNC_WAIT, SYSCALL_NTSYNC_WAIT, WAIT_FUTEX},
    };

    FOREACH_ARRAY (call, calls, COUNT_OF(calls))
        if (is_in_syscall(record, call->on_64bit, call->on_32bit))
            return call->kind;
    return record->syscall < 0 ? WAIT_FAULT : WAIT_OTHER;
}

/* Intel's driver counts waiting for the GPU, in an ioctl, as waiting for I/O. */
WaitKind kind_of_wait(const Evidence *record) {
    return record->io_wait && !is_in_syscall(record, SYSCALL_IOCTL) ? WAIT_DISK
                                                                    : kind_of_syscall(record);
}

/* Who ended a wait says more about it. A futex that no thread woke has timed out, like a sleep. A
 * poll that a thread ended has received something, like a read. So has a page fault that another
 * process ended, which is how FUSE answers. */
WaitKind kind_when_woken(const Evidence *record) {
    WaitKind kind = kind_of_wait(record);

    if (kind == WAIT_FUTEX && !record->value)
        return WAIT_SLEEP;
    if (kind == WAIT_FAULT && record->value && !record->other)
        return WAIT_DISK;
    return kind == WAIT_POLL && record->value ? WAIT_TRANSFER : kind;
}

/* Returns the code around @spot, which is at Code.entry. It is empty if there is no file. */
static Code code_around(const Spot *spot, bool is_32bit) {
    const Module *module = spot->module;
    uint64_t start = spot->address - LOOP_BYTES_MAX;
    Bytes bytes = {};

    if (module && module->pe)
        bytes = pe_at(module->pe, start);
    else if (module && module->is_elf)
        bytes.start = image_at(&module->image, start, PF_X, &bytes.size);
    if (!bytes.start || bytes.size < 2 * LOOP_BYTES_MAX)
        return (Code){};
    return (Code){bytes.start, 2 * LOOP_BYTES_MAX, LOOP_BYTES_MAX, .is_32bit = is_32bit};
}

/* An interrupt is taken after the instruction that was running, so a slow instruction is mostly
 * found just before the sampled address. */
static bool follows(const Code *code, const char *bytes, size_t size) {
    return memcmp(code->bytes + code->entry - size, bytes, size) == 0;
}

#define FOLLOWS(code, bytes) follows(code, bytes, sizeof(bytes) - 1)

/* Finds the loop around Code.entry, by the first jump that leads back over it. */
static bool find_loop(const Code *code, size_t *start, size_t *end) {
    Instruction next;

    for (*end = code->entry; code_decode(code, *end, &next);) {
        *end += next.is.length;
        if (next.is.meta.category == ZYDIS_CATEGORY_RET)
            break;
        if (next.is.meta.branch_type && next.is.mnemonic != ZYDIS_MNEMONIC_CALL &&
            next.operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            (*start = *end + next.operands[0].imm.value.s) <= code->entry)
            return true;
    }
    return false;
}

static uint32_t register_bit(ZydisRegister name) {
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? 1U << ZydisRegisterGetId(whole)
                                                                : 0;
}

/* A loop only waits if it has a `pause`, or if it does nothing but load and compare the same
 * memory again and again. A loop that walks a list loads its next address, and so is work. */
static bool is_in_waiting_loop(const Code *code) {
    uint32_t loaded = 0, addressing = 0;
    bool works = false;
    size_t at, end;
    Instruction next;

    if (!find_loop(code, &at, &end))
        return false;
    for (; at < end && code_decode(code, at, &next); at += next.is.length) {
        ZydisMnemonic name = next.is.mnemonic;
        const ZydisDecodedOperand *target = &next.operands[0], *source = &next.operands[1];

        if (name == ZYDIS_MNEMONIC_PAUSE)
            return true;
        if ((name == ZYDIS_MNEMONIC_MOV || name == ZYDIS_MNEMONIC_MOVZX) &&
            source->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            loaded |= register_bit(target->reg.value);
            addressing |= register_bit(source->mem.base) | register_bit(source->mem.index);
        } else if (name != ZYDIS_MNEMONIC_CMP && name != ZYDIS_MNEMONIC_TEST &&
                   name != ZYDIS_MNEMONIC_NOP && next.is.meta.category != ZYDIS_CATEGORY_COND_BR) {
            works = true;
        }
    }
    return at == end && !works && !(loaded & addressing);
}

WaitKind sign_of_spinning(Space *space, const Evidence *record, const StackEvidence *copy) {
    if (is_in_syscall(record, SYSCALL_SCHED_YIELD))
        return WAIT_SPIN;
    if (is_in_syscall(record, SYSCALL_CLOCK_GETTIME))
        return WAIT_CLOCK;
    if (!copy || record->syscall >= 0)
        return WAIT_NONE;

    const Spot *spot = space_find(space, copy->registers.ip, (int64_t)record->time);
    Code code = code_around(spot, record->is_32bit);

    /* On i386 every system call goes through the vDSO, which otherwise only reads clocks. */
    if (spot->module && strcmp(spot->module->path, "[vdso]") == 0)
        return code.size && FOLLOWS(&code, "\xcd\x80" /* int 0x80 */) ? WAIT_NONE : WAIT_CLOCK;
    if (!code.size)
        return WAIT_NONE;
    if (FOLLOWS(&code, "\x0f\x31" /* rdtsc */) || FOLLOWS(&code, "\x0f\x01\xf9" /* rdtscp */))
        return WAIT_CLOCK;
    return FOLLOWS(&code, "\xf3\x90" /* pause */) ||
                   FOLLOWS(&code, "\xb8\x18\0\0\0\x0f\x05" /* sched_yield() */) ||
                   is_in_waiting_loop(&code)
               ? WAIT_SPIN
               : WAIT_NONE;
}

static bool polls_with_timeout(const StackEvidence *copy) {
    int32_t timeout = (int32_t)copy->registers.dx; /* in milliseconds, or a pointer */

    return is_in_syscall(&copy->head, SYSCALL_POLL)
               ? timeout > 0
               : is_in_syscall(&copy->head, SYSCALL_PPOLL) && timeout;
}

/* SDL and GLFW are often stripped or linked into the game, so their functions that swap buffers are
 * known by their error messages. */
static bool is_in_swap(const Spot *spot) {
    static const char *const messages[] = {
        "unable to show color buffer in an OS-native window",
        "EGL: The context must be current on the calling thread when swapping buffers"};
    uint64_t start, end, address;

    if (!spot->module || !spot->module->is_elf ||
        !image_function_around(&spot->module->image, spot->address, &start, &end) ||
        end - start > SWAP_BYTES_MAX)
        return false;
    for (References references = references_within(&spot->module->image, start, end);
         references_next_data(&references, &address);)
        FOREACH_ARRAY (message, messages, COUNT_OF(messages))
            if (strcmp(image_text_at(&spot->module->image, address) ?: "", *message) == 0)
                return true;
    return false;
}

/* These libraries poll the compositor's socket themselves, so neither libwayland nor the driver is
 * on the stack. They use a timeout, so that a hidden window goes on drawing. */
bool awaits_frame_callback(Space *space, const StackEvidence *copy, size_t size) {
    Walk walk;

    if (!polls_with_timeout(copy))
        return false;
    walk_stack(&walk, space, copy, size);
    FOREACH_ARRAY (spot, walk.spots, MIN(walk.count, SWAP_DEPTH_MAX))
        if (is_in_swap(*spot))
            return true;
    return false;
}
