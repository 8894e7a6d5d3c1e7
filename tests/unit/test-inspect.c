/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "daemon/common/binary/image.h"
#include "daemon/helpers/inspect/points.h"

#define MESA_EGL "/usr/lib/x86_64-linux-gnu/libEGL_mesa.so.0"
#define DAMAGE "eglSwapBuffersWithDamageKHR"

#define BYTES(...)      \
    (const uint8_t[]) { \
        __VA_ARGS__     \
    }
#define CODE(is_32bit, ...)                                                                 \
    (&(Code){BYTES(__VA_ARGS__), sizeof(BYTES(__VA_ARGS__)), 0, sizeof(BYTES(__VA_ARGS__)), \
             is_32bit})
#define X86_64(...) CODE(false, __VA_ARGS__)
#define I386(...) CODE(true, __VA_ARGS__)

#define ENDBR64 0xf3, 0x0f, 0x1e, 0xfa
#define PUSH_RBP 0x55
#define PUSH_RBX 0x53
#define PUSH_R15 0x41, 0x57
#define MOV_RSI_RBX 0x48, 0x89, 0xf3
#define CLEAR_ESI 0x31, 0xf6
#define SUB_RSP(bytes) 0x48, 0x83, 0xec, bytes
#define CALL 0xe8, 0, 1, 0, 0
#define JUMP_BACK(bytes) 0xeb, 256 - (bytes)
#define RET 0xc3
#define MOV_RDI_RBP 0x48, 0x89, 0xfd
#define TEST_RAX 0x48, 0x85, 0xc0
#define SKIP_IF_ZERO 0x74, 0

static Site site_of(const Code *code, unsigned argument_count, bool presents) {
    Site site = {};

    points_for_frames(code, argument_count, presents, &site);
    return site;
}

static ProbePoint point_of(const Code *code, unsigned argument_count) {
    return site_of(code, argument_count, true).point;
}

static void a_probe_goes_behind_what_a_hook_copies_and_follows_the_arguments(void **state) {
    ProbePoint point = point_of(
        X86_64(ENDBR64, PUSH_R15, PUSH_RBX, MOV_RSI_RBX, CLEAR_ESI, SUB_RSP(24), CALL, RET), 2);

    assert_int_equal(point.skip, 16);
    assert_int_equal(point.length, 5);
    assert_int_equal(point.stack, 8 + 8 + 24);
    assert_int_equal(point.registers, 0x37); /* rdi, and rbx for rsi */
}

static void a_probe_stays_before_the_loss_of_an_argument(void **state) {
    const Code *code =
        X86_64(ENDBR64, PUSH_R15, PUSH_RBX, CLEAR_ESI, SUB_RSP(8), SUB_RSP(8), CALL, RET);

    assert_int_equal(point_of(code, 2).skip, 6);
    assert_int_equal(point_of(code, 1).skip, 17);
}

static void a_probe_stays_out_of_a_loop_and_of_code_without_a_known_end(void **state) {
    Code *code = X86_64(ENDBR64, PUSH_R15, SUB_RSP(8), SUB_RSP(8), CALL, JUMP_BACK(7));

    assert_int_equal(point_of(code, 2).skip, 4);
    code->end = 0;
    assert_int_equal(point_of(code, 2).skip, 0);
    assert_int_equal(point_of(code, 2).registers, REGISTERS_AT_ENTRY);
}

static void on_i386_the_stack_is_followed_in_its_own_words(void **state) {
    /* push, push, sub $12,%esp, mov %esp,%ebp, call */
    ProbePoint point = point_of(I386(PUSH_RBP, PUSH_RBX, 0x83, 0xec, 12, 0x89, 0xe5, CALL, RET), 2);

    assert_int_equal(point.skip, 7);
    assert_int_equal(point.stack, 4 + 4 + 12);
}

/* glvnd's eglSwapBuffers is of this shape. */
static void a_probe_goes_past_a_helper_rather_than_on_its_call(void **state) {
    Site site = site_of(X86_64(PUSH_RBP, PUSH_RBX, MOV_RSI_RBX, MOV_RDI_RBP, CLEAR_ESI, SUB_RSP(8),
                               CALL, TEST_RAX, SKIP_IF_ZERO, RET),
                        2, true);

    assert_int_equal(site.point.skip, 22);
    assert_int_equal(site.point.registers, 0x35); /* rbp and rbx */
    assert_int_equal(site.point.stack, 24);
    assert_memory_equal(&site.without_call, &site.point, sizeof(site.point));
}

static void a_present_is_not_timed_after_a_call_that_may_be_the_present(void **state) {
    const Code *code = X86_64(PUSH_RBP, PUSH_RBX, MOV_RSI_RBX, MOV_RDI_RBP, SUB_RSP(8), SUB_RSP(16),
                              CALL, TEST_RAX, SKIP_IF_ZERO, RET);

    assert_int_equal(site_of(code, 2, true).point.skip, 16);
    assert_int_equal(site_of(code, 2, true).without_call.skip, 1);
    assert_int_equal(site_of(code, 2, false).point.skip, 24);
}

/* Returns the offsets in @code that may get a probe as return addresses, a bit each. */
static uint64_t return_addresses(const Code *code) {
    uint64_t found = 0;
    Site site;

    for (size_t at = 0; at < 64; at++)
        if (points_for_return(code, at, &site)) {
            assert_int_equal(site.entry + site.point.skip, at);
            found |= UINT64_C(1) << at;
        }
    return found;
}

static void a_return_address_needs_a_safe_instruction_behind_a_real_call(void **state) {
    /* On x86-64 a hook would copy the instruction behind the first call. */
    assert_int_equal(return_addresses(X86_64(PUSH_RBX, PUSH_RBP, CALL, CLEAR_ESI, CALL, CLEAR_ESI)),
                     1 << 14);
    assert_int_equal(return_addresses(I386(PUSH_RBX, PUSH_RBP, CALL, CLEAR_ESI, CALL, CLEAR_ESI)),
                     1 << 7 | 1 << 14);

    /* These calls are followed by a call, by int3, and by the end of the code. */
    assert_int_equal(return_addresses(X86_64(CALL, CALL, CALL, CALL, 0xcc, CALL)), 0);

    /* The operand of a movabs only looks like a call and its sequel. */
    assert_int_equal(return_addresses(X86_64(ENDBR64, ENDBR64, ENDBR64, ENDBR64, 0x48, 0xb8, CALL,
                                             MOV_RSI_RBX, CLEAR_ESI, RET)),
                     0);
}

static void a_function_that_begins_with_a_call_has_no_place_for_a_shadow_stack(void **state) {
    Code *code = X86_64(CALL, RET);
    CallSite call = {};

    for (int round = 0; round < 2; round++, code->end = 0) {
        points_for_calls(code, 3, true, &call);
        assert_true(point_of(code, 2).length && call.alone.length);
        assert_false(site_of(code, 2, true).without_call.length);
        assert_false(call.alone_without_call.length || call.paired.length);
    }
}

static void a_compute_probe_is_on_a_call_only_where_nothing_else_is_cheap(void **state) {
    CallSite site = {};

    points_for_calls(X86_64(PUSH_RBP, PUSH_RBX, SUB_RSP(8), CALL, RET), 3, true, &site);
    assert_int_equal(site.alone.skip, 1);
    assert_int_equal(site.alone_without_call.skip, 1);

    points_for_calls(X86_64(ENDBR64, SUB_RSP(8), CALL, RET), 3, true, &site);
    assert_true(site.alone.skip == 8 && !site.alone_is_slow);
    assert_true(site.alone_without_call.skip == 4 && site.paired.skip == 0);
}

static void the_table_offset_comes_from_the_trampoline(void **state) {
    /* mov (%rdi),%rax, then: jmp *0x690(%rax) / mov 0x5f8(%rax),%rcx; jmp *%rcx / ret */
    assert_int_equal(
        code_table_offset(X86_64(ENDBR64, 0x48, 0x8b, 0x07, 0xff, 0xa0, 0x90, 6, 0, 0)), 0x690);
    assert_int_equal(
        code_table_offset(X86_64(0x48, 0x8b, 0x07, 0x48, 0x8b, 0x88, 0xf8, 5, 0, 0, 0xff, 0xe1)),
        0x5f8);
    assert_int_equal(code_table_offset(X86_64(0x48, 0x8b, 0x07, RET, 0xff, 0xa0, 0x90, 6, 0, 0)),
                     0);
}

static void answers_out_of_range_are_refused(void **state) {
    assert_true(sites_valid(&(Sites){.count = 1, .items = {{4096, 0, {POINT_SKIP_MAX}}}}));
    assert_false(sites_valid(&(Sites){.count = SITES_MAX + 1}));
    assert_false(sites_valid(&(Sites){.count = 1, .items = {{4096, 1000}}}));
    assert_false(sites_valid(&(Sites){.count = 1, .items = {{4096, 0, {POINT_SKIP_MAX + 1}}}}));
    assert_false(sites_valid(&(Sites){.count = 1, .items = {{4096, 0, {0, 16}}}}));
}

/* Gives a descriptor of a copy of Mesa's EGL driver, and its bytes to change. */
static int copy_driver(uint8_t **bytes, size_t *size) {
    _cleanup_(closep) int original = open(MESA_EGL, O_RDONLY | O_CLOEXEC);
    int copy = memfd_create("driver", MFD_CLOEXEC);

    *size = lseek(original, 0, SEEK_END);
    assert_int_equal(ftruncate(copy, (off_t)*size), 0);
    *bytes = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, copy, 0);
    assert_int_equal(pread(original, *bytes, *size, 0), *size);
    return copy;
}

static uint64_t find(int fd, const char *name) {
    _cleanup_(image_close) Image image;

    return image_open(&image, fd) ? image_find_listed(&image, name) : 0;
}

/* GNU ld writes each addend into the data too, which is all that packed relocations leave. */
static void a_function_is_found_with_and_without_relocations(void **state) {
    uint8_t *bytes;
    size_t size;
    _cleanup_(closep) int fd = copy_driver(&bytes, &size);
    const Elf64_Ehdr *header = (const void *)bytes;
    uint64_t address = find(fd, DAMAGE);

    assert_int_not_equal(address, 0);
    assert_int_equal(find(fd, "eglSwapBuffersWithDamage"), 0);

    FOREACH_ARRAY (section, (Elf64_Shdr *)(bytes + header->e_shoff), header->e_shnum)
        if (section->sh_type == SHT_RELA)
            section->sh_type = SHT_NULL;
    assert_int_equal(find(fd, DAMAGE), address);
}

static void damaged_headers_never_lead_outside_the_file(void **state) {
    uint8_t *bytes;
    size_t size, found = 0, length;
    _cleanup_(closep) int fd = copy_driver(&bytes, &size);
    unsigned seed = 1;

    for (int round = 0; round < 2000; round++) {
        size_t offset = rand_r(&seed) % 2048;
        uint8_t *place = round % 2 ? bytes + offset : bytes + size - 1 - offset, old = *place;
        _cleanup_(image_close) Image image;

        *place = rand_r(&seed);
        const uint8_t *code =
            image_open(&image, fd)
                ? image_at(&image, image_find_listed(&image, DAMAGE), PF_X, &length)
                : NULL;
        if (code) {
            assert_true(code >= image.bytes && code + length <= image.bytes + size);
            found++;
        }
        *place = old;
    }
    assert_in_range(found, 1000, 1999);
}

UNIT_MAIN(TEST(a_probe_goes_behind_what_a_hook_copies_and_follows_the_arguments),
          TEST(a_probe_stays_before_the_loss_of_an_argument),
          TEST(a_probe_stays_out_of_a_loop_and_of_code_without_a_known_end),
          TEST(on_i386_the_stack_is_followed_in_its_own_words),
          TEST(a_probe_goes_past_a_helper_rather_than_on_its_call),
          TEST(a_present_is_not_timed_after_a_call_that_may_be_the_present),
          TEST(a_return_address_needs_a_safe_instruction_behind_a_real_call),
          TEST(a_function_that_begins_with_a_call_has_no_place_for_a_shadow_stack),
          TEST(a_compute_probe_is_on_a_call_only_where_nothing_else_is_cheap),
          TEST(the_table_offset_comes_from_the_trampoline), TEST(answers_out_of_range_are_refused),
          TEST(a_function_is_found_with_and_without_relocations),
          TEST(damaged_headers_never_lead_outside_the_file))
