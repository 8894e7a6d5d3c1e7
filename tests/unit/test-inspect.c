/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "daemon/attach/sites.h"
#include "daemon/inspect/code.h"
#include "daemon/inspect/image.h"

#define MESA_EGL "/usr/lib/x86_64-linux-gnu/libEGL_mesa.so.0"
#define DAMAGE "eglSwapBuffersWithDamageKHR"

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})
#define ENDBR64 0xf3, 0x0f, 0x1e, 0xfa

static void a_probe_skips_endbr64_only_for_a_push(void **state) {
    assert_int_equal(code_probe_skip(BYTES(ENDBR64, 0x41, 0x57)), 4);       /* push %r15 */
    assert_int_equal(code_probe_skip(BYTES(ENDBR64, 0x48, 0x85, 0xff)), 0); /* test */
    assert_int_equal(code_probe_skip(BYTES(0x55, 0x53)), 0);
    assert_int_equal(code_probe_skip(BYTES(ENDBR64)), 0);
}

static void the_table_offset_comes_from_the_trampoline(void **state) {
    /* mov (%rdi),%rax, then: jmp *0x690(%rax) / mov 0x5f8(%rax),%rcx; jmp *%rcx / ret */
    assert_int_equal(code_table_offset(BYTES(ENDBR64, 0x48, 0x8b, 0x07, 0xff, 0xa0, 0x90, 6, 0, 0)),
                     0x690);
    assert_int_equal(
        code_table_offset(BYTES(0x48, 0x8b, 0x07, 0x48, 0x8b, 0x88, 0xf8, 5, 0, 0, 0xff, 0xe1)),
        0x5f8);
    assert_int_equal(code_table_offset(BYTES(0x48, 0x8b, 0x07, 0xc3, 0xff, 0xa0, 0x90, 6, 0, 0)),
                     0);
}

static void answers_out_of_range_are_refused(void **state) {
    assert_true(sites_valid(&(Sites){.count = 1, .items = {{4096, 0, 4}}}));
    assert_false(sites_valid(&(Sites){.count = SITES_MAX + 1}));
    assert_false(sites_valid(&(Sites){.count = 1, .items = {{4096, 1000, 0}}}));
    assert_false(sites_valid(&(Sites){.count = 1, .items = {{4096, 0, 5}}}));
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

    return image_open(&image, fd) ? image_find_function(&image, name) : 0;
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
                ? image_at(&image, image_find_function(&image, DAMAGE), PF_X, &length)
                : NULL;
        if (code) {
            assert_true(code >= image.bytes && code + length <= image.bytes + size);
            found++;
        }
        *place = old;
    }
    assert_in_range(found, 1000, 1999);
}

UNIT_MAIN(TEST(a_probe_skips_endbr64_only_for_a_push),
          TEST(the_table_offset_comes_from_the_trampoline), TEST(answers_out_of_range_are_refused),
          TEST(a_function_is_found_with_and_without_relocations),
          TEST(damaged_headers_never_lead_outside_the_file))
