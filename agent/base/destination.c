/* SPDX-License-Identifier: MIT */
#include "agent/base/destination.h"

#include <fcntl.h>
#include <regex.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/base/places.h"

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

void destination_name_draft(char out[PATH_MAX], const char *path) {
    snprintf(out, PATH_MAX, "%s.%d.new", path, getpid());
}

/* The draft gets the permissions of the file that it replaces, and also its owner if the caller may
 * set that. */
static int open_draft(Destination *destination, const struct stat *replaced, Reason *why) {
    _cleanup_(closep) int fd = -1;
    char target[PATH_MAX], draft[PATH_MAX];

    if (!realpath(destination->name, target) || eaccess(target, W_OK) < 0)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", destination->name);

    destination_name_draft(draft, target);
    fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaced->st_mode & S_IRWXU);
    if (fd < 0)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", draft);
    COPY_STRING(destination->replaced, target);

    (void)!fchown(fd, replaced->st_uid, replaced->st_gid);
    fchmod(fd, replaced->st_mode & ACCESSPERMS);
    if (!(destination->out = fdopen(fd, "w")))
        return reason_out_of_memory(why);
    fd = -1;
    return 0;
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

    *destination = (Destination){.name = name};
    bool existed = stat(name, &st) == 0;
    if (existed && S_ISREG(st.st_mode) && st.st_size)
        return begins_with(name, beginning)
                   ? open_draft(destination, &st, why)
                   : reason_set(why, REASON_FILE_IN_THE_WAY,
                                "%s exists and is a file of another kind", name);

    if (!(destination->out = fopen(name, "we")))
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", name);

    /* The target of a dangling link can be resolved only after the file has been created. */
    if (!existed && realpath(name, target) && destination_check_place(target, why) < 0) {
        unlink(target);
        return -ECANCELED;
    }
    return 0;
}

int destination_finish(Destination *destination, Reason *why) {
    char draft[PATH_MAX];

    if (!destination->name)
        return 0;

    destination_name_draft(draft, destination->replaced);
    if (ferror(destination->out) || fclose(TAKE(destination->out)) != 0 ||
        (destination->replaced[0] && rename(draft, destination->replaced) < 0))
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", destination->name);
    return 0;
}

void destination_clear(Destination *destination) {
    char draft[PATH_MAX];

    if (destination->name && destination->out)
        fclose(TAKE(destination->out));
    if (destination->replaced[0]) {
        destination_name_draft(draft, destination->replaced);
        unlink(draft);
    }
}
