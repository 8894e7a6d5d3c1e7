/* SPDX-License-Identifier: MIT */
/* This process stands in for Wine, and its own mappings are sent. */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "daemon/protocol/packet.h"
#include "daemon/sampling/map-sender.h"

static uint64_t map_page(const char *path, int protection) {
    _cleanup_(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
    void *page = mmap(NULL, 1, protection, MAP_PRIVATE, fd, 0);

    assert_ptr_not_equal(page, MAP_FAILED);
    return (uintptr_t)page;
}

static void the_unwinder_is_not_told_of_a_device(void **state) {
    _cleanup_(map_sender_clear) MapSender sender = {};
    _cleanup_(closep) int directory = open("/proc/self", O_PATH | O_CLOEXEC);
    int sockets[2], fds[PACKET_FDS_MAX], files = 0;

    write_file("game.exe", "MZ", 2);
    uint64_t file = map_page("game.exe", PROT_READ), device = map_page("/dev/zero", PROT_READ);
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets), 0);
    if (fork() == 0)
        _exit(map_sender_deliver(&sender, sockets[0], &(Process){.executable = "/bin/wine"},
                                 directory, true, NULL, 0) < 0);
    close(sockets[0]);

    for (CodeNews news; packet_receive(sockets[1], &news, sizeof(news), fds); closep(&fds[0])) {
        /* Only root may look at the files behind mappings. */
        if (geteuid() == 0)
            assert_int_not_equal(news.start, device);
        files += news.start == file;
    }
    assert_int_equal(files, 1);
}

UNIT_MAIN(TEST(the_unwinder_is_not_told_of_a_device))
