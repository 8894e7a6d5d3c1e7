/* SPDX-License-Identifier: MIT */
/* Preloaded, this moves a program's code into other memory at the same address, as programs do that
 * want huge pages. With IN_MEMFD set that memory is a memfd, and otherwise it is anonymous. */
#include <err.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "daemon/common/macros.h"

static void move(char *code, size_t size) {
    _cleanup_(closep) int fd = getenv("IN_MEMFD") ? memfd_create("code", MFD_CLOEXEC) : -1;

    if (fd >= 0 && ftruncate(fd, (off_t)size) < 0)
        err(1, "ftruncate");

    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
    if (copy == MAP_FAILED || mprotect(memcpy(copy, code, size), size, PROT_READ | PROT_EXEC) < 0 ||
        mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, code) != code)
        err(1, "moving the code");
}

/* The first object is the program. */
static int move_first(struct dl_phdr_info *object, size_t size, void *data) {
    FOREACH_ARRAY (segment, object->dlpi_phdr, object->dlpi_phnum)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            size_t skipped = segment->p_vaddr % PAGE_BYTES;

            move((char *)(object->dlpi_addr + segment->p_vaddr - skipped),
                 skipped + segment->p_memsz);
        }
    return 1;
}

__attribute__((constructor)) static void move_program(void) {
    dl_iterate_phdr(move_first, NULL);
}
