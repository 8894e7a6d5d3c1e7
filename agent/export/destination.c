/* SPDX-License-Identifier: MIT */
#include "agent/export/destination.h"

#include <regex.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/client/places.h"

#define BEGINNING_BYTES 65536

static bool begins_with(const char *name, const char *beginning) {
    _cleanup_(fclosep) FILE *file = fopen(name, "re");
    char text[BEGINNING_BYTES + 1];
    size_t length = file ? fread(text, 1, BEGINNING_BYTES, file) : 0;
    char *last_newline = memrchr(text, '\n', length);
    regex_t expression;

    if (!last_newline || memchr(text, '\0', length) ||
        regcomp(&expression, beginning, REG_EXTENDED | REG_NOSUB) != 0)
        return false;

    last_newline[1] = '\0';
    bool matches = regexec(&expression, text, 0, NULL, 0) == 0;
    regfree(&expression);
    return matches;
}

int destination_check_place(const char *path, Reason *why) {
    return places_contain(path)
               ? reason_set(why, REASON_FILE_IN_THE_WAY, "%s is where gfxmon keeps captures", path)
               : 0;
}

int destination_create(Destination *destination, const char *name, const char *beginning,
                       Reason *why) {
    char target[PATH_MAX];
    struct stat st;

    *destination = (Destination){stdout};
    if (!name || strcmp(name, "-") == 0)
        return 0;
    if (destination_check_place(realpath(name, target) ?: name, why) < 0)
        return -ECANCELED;

    bool existed = stat(name, &st) == 0;
    if (existed && S_ISREG(st.st_mode) && st.st_size && !begins_with(name, beginning))
        return reason_set(why, REASON_FILE_IN_THE_WAY, "%s is a file of another kind", name);

    *destination = (Destination){fopen(name, "we"), name};
    if (!destination->out)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", name);

    /* Where a link to a missing file leads shows only now that the file has been made. */
    if (!existed && realpath(name, target) && destination_check_place(target, why) < 0) {
        unlink(target);
        return -ECANCELED;
    }
    return 0;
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
