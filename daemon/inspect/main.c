/* SPDX-License-Identifier: MIT */
/* gfxmon-inspect answers "where is this function?" and "what is this program?" from a process's
 * files and memory, so that root does not have to parse either. It can open nothing. */
#include <string.h>
#include <sys/socket.h>

#include "daemon/common/sandbox.h"
#include "daemon/common/text.h"
#include "daemon/helper.h"
#include "daemon/inspect/calls.h"
#include "daemon/inspect/kinds.h"
#include "daemon/inspect/pointers.h"

static void add_site(Sites *sites, const Code *code, size_t function) {
    unsigned arguments = role_argument_count(function_at(function)->role);

    sites_add(sites, (Site){code->entry, function, code_probe_point(code, arguments)});
}

static void find_names(const Image *image, Sites *sites) {
    Symbol symbols[SITES_MAX];
    size_t count = 0;

    for (; count < SITES_MAX && function_at(count); count++)
        symbols[count] = (Symbol){function_at(count)->name};
    image_find_symbols(image, symbols, count);

    for (size_t i = 0; i < count; i++) {
        const Function *function = function_at(i);
        uint64_t address = symbols[i].address;
        Code code;

        if (!(function->library & sites->libraries))
            continue;
        if (!address && function->lookup == LOOKUP_NAME && function_api(function) != API_VULKAN)
            address = image_find_listed(image, function->name);
        if (!image_code(image, address, &code))
            continue;

        if (function->lookup == LOOKUP_NAME)
            add_site(sites, &code, i);
        else if (function->role == ROLE_PRESENT_VULKAN)
            sites->vulkan_present_offset = code_table_offset(&code);
    }
}

/* A breakpoint anywhere but at the start of an instruction would corrupt the program. */
static void verify(const Image *image, const Question *question, Sites *sites) {
    uint64_t address;
    Code code;

    if (image_address_of_code(image, question->site.entry, &address) &&
        image_code(image, address, &code) && code.end)
        (question->ask == ASK_VERIFY ? add_site : calls_add_site)(sites, &code,
                                                                  question->site.function);
}

static void examine(const Question *question, const int fds[2], Answer *answer) {
    _cleanup_(image_close) Image image;
    Sites *sites = &answer->sites;

    if (!(answer->readable = image_open(&image, fds[0])))
        return;

    sites->narrow = image.narrow;
    if (question->ask == ASK_VERIFY || question->ask == ASK_VERIFY_CALL)
        verify(&image, question, sites);
    else if (question->ask == ASK_POINTERS)
        pointers_find(&image, fds[1], question, sites);
    else
        sites->libraries = question->library | kinds_find(&image);

    if (question->ask == ASK_NAMES) {
        find_names(&image, sites);
        calls_find(&image, sites);
    }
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

    text_init();
    sandbox_enter(argc, argv, 256, NULL, 0);

    while (receive(&question, fds)) {
        Answer answer = {};

        if (question.ask == ASK_IDENTITY)
            identity_read(&answer.identity, question.executable, fds[0], fds[1]);
        else
            examine(&question, fds, &answer);

        closep(&fds[0]);
        closep(&fds[1]);
        send(HELPER_FD_FIRST, &answer, sizeof(answer), MSG_NOSIGNAL);
    }

    /* Exit handlers, such as a sanitizer's, would need more than the sandbox allows. */
    _exit(EXIT_SUCCESS);
}
