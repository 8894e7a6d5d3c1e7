/* SPDX-License-Identifier: MIT */
/* gfxmon-inspect answers "where is this function?" from a process's files and memory, so that root
 * does not have to parse either. It can open nothing. */
#include <string.h>
#include <sys/socket.h>

#include "daemon/helper.h"
#include "daemon/inspect/code.h"
#include "daemon/inspect/pointers.h"
#include "daemon/sandbox.h"

static void find_names(const Image *image, Library library, Sites *sites) {
    const Function *function;

    for (size_t i = 0; (function = function_at(i)); i++) {
        if (function->library != library ||
            (function->lookup != LOOKUP_NAME && function->role != ROLE_PRESENT_VULKAN))
            continue;

        size_t size;
        uint64_t address = image_find_function(image, function->name);
        const uint8_t *code = address ? image_at(image, address, PF_X, &size) : NULL;
        if (code && function->lookup == LOOKUP_NAME)
            sites_add(sites, (Site){code - image->bytes, i, code_probe_skip(code, size)});
        else if (code)
            sites->vulkan_present_offset = code_table_offset(code, size);
    }
}

/* A breakpoint anywhere but at the start of an instruction would corrupt the program. */
static void verify(const Image *image, Site site, Sites *sites) {
    uint64_t address;
    size_t size;

    if (!image_address_of_code(image, site.entry, &address) ||
        !image_begins_function(image, address))
        return;

    const uint8_t *code = image_at(image, address, PF_X, &size);
    if (code)
        sites_add(sites, (Site){site.entry, site.function, code_probe_skip(code, size)});
}

static bool receive(Question *question, int fds[2]) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(2 * sizeof(int))];
    } control;
    struct msghdr message = {
        .msg_iov = &(struct iovec){question, sizeof(*question)},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };

    if (recvmsg(HELPER_FD_FIRST, &message, 0) != sizeof(*question) || !CMSG_FIRSTHDR(&message))
        return false;
    memcpy(fds, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
    return true;
}

int main(int argc, char **argv) {
    int fds[2] = {-1, -1};
    Question question;

    sandbox_enter(argc, argv, NULL, 0);

    while (receive(&question, fds)) {
        _cleanup_(image_close) Image image;
        Answer answer = {.readable = image_open(&image, fds[0])};

        if (answer.readable && question.ask == ASK_NAMES)
            find_names(&image, question.library, &answer.sites);
        else if (answer.readable && question.ask == ASK_VERIFY)
            verify(&image, question.site, &answer.sites);
        else if (answer.readable)
            pointers_find(&image, fds[1], &question, &answer.sites);

        closep(&fds[0]);
        closep(&fds[1]);
        send(HELPER_FD_FIRST, &answer, sizeof(answer), MSG_NOSIGNAL);
    }

    /* Exit handlers, such as a sanitizer's, would need more than the sandbox allows. */
    _exit(EXIT_SUCCESS);
}
