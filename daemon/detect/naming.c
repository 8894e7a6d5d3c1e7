/* SPDX-License-Identifier: MIT */
#include "daemon/detect/naming.h"

#include <fcntl.h>
#include <string.h>

#include "daemon/attach/inspector.h"

static bool is_same_program(const Process *a, const Process *b) {
    return a->uid == b->uid && a->protected == b->protected &&
           strcmp(a->executable, b->executable) == 0;
}

void naming_read(const Process *process, Identity *identity) {
    _cleanup_(inspector_stop) Inspector inspector = {process->uid, process->gid};
    _cleanup_(closep) int directory = -1;
    Question question = {ASK_IDENTITY};
    Answer answer;
    Process now;
    Reason why;

    *identity = (Identity){};
    if (process_read(process->pid, &now, &directory, &why) < 0)
        return;

    /* Anyone may read a command line. An environment is for those who may debug the process. */
    _cleanup_(closep) int cmdline = openat(directory, "cmdline", O_RDONLY | O_CLOEXEC);
    _cleanup_(closep) int environment =
        process->protected ? -1 : openat(directory, "environ", O_RDONLY | O_CLOEXEC);
    COPY_STRING(question.executable, basename(process->executable));
    if (cmdline >= 0 && process_read(process->pid, &now, NULL, &why) >= 0 &&
        is_same_program(process, &now) &&
        inspector_ask(&inspector, &question, cmdline, environment, &answer, &why) >= 0)
        *identity = answer.identity;
}
