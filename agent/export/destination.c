/* SPDX-License-Identifier: MIT */
#include "agent/export/destination.h"

#include <string.h>
#include <sys/stat.h>

#include "agent/client/capture.h"

static bool is_capture(const char *name) {
    CaptureHead head;
    struct stat st;
    Reason why;

    return stat(name, &st) == 0 && S_ISREG(st.st_mode) &&
           (capture_read_head(&head, name, &why) >= 0 || why.code == REASON_CAPTURE_TOO_NEW);
}

int destination_open(Destination *destination, const char *name, Reason *why) {
    *destination = (Destination){stdout};
    if (!name || strcmp(name, "-") == 0)
        return 0;
    if (is_capture(name))
        return reason_set(why, REASON_FILE_UNWRITABLE, "%s is a capture itself", name);

    *destination = (Destination){fopen(name, "we"), name};
    return destination->out ? 0 : reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", name);
}

int destination_finish(Destination *destination, Reason *why) {
    if (destination->name && (ferror(destination->out) || fclose(TAKE(destination->out)) != 0))
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", destination->name);
    return 0;
}

void destination_clear(Destination *destination) {
    if (destination->name && destination->out)
        fclose(TAKE(destination->out));
}
