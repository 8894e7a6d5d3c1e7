/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Has a process lost its breakpoints? Each lies in a private copy of a page. A program that
 * discards its code pages, as with MADV_DONTNEED, gets the file's again, and the kernel neither
 * puts the breakpoints back nor tells anyone. But the next call of that code is a page fault. */
#include "bpf/slots.h"

#define FAULT_FETCHES_INSTRUCTION (1 << 4)

SEC("tp_btf/page_fault_user")
int BPF_PROG(on_page_fault, __u64 address, struct pt_regs *registers, __u64 error) {
    __u32 index = 0;
    Slot *slot =
        error & FAULT_FETCHES_INSTRUCTION ? slot_of_task(bpf_get_current_task_btf(), &index) : NULL;

    if (!slot || !slot->enabled)
        return 0;

    /* A fault anywhere in the same mapping may bring a page back along with its neighbours. */
    for (int i = 0; i < BREAKPOINT_PAGES && slot->breakpoints[i].address; i++) {
        const Breakpoint *breakpoint = &slot->breakpoints[i];
        __u8 byte;

        if (address < breakpoint->address - breakpoint->code_before ||
            address >= breakpoint->address + breakpoint->code_after ||
            (READ_USER(byte, breakpoint->address) && byte == BREAKPOINT_OPCODE))
            continue;
        __sync_bool_compare_and_swap(&slot->doubted_at, 0, bpf_ktime_get_ns());
        slot_notify(slot, index, NOTICE_BREAKPOINT_DOUBTED);
        break;
    }
    return 0;
}
