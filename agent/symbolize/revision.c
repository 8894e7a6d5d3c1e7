/* SPDX-License-Identifier: MIT */
#include "agent/symbolize/revision.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/sendfile.h>

#include "agent/base/places.h"
#include "daemon/common/arrivals.h"

#define DRAFT_FLAGS (O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
#define COPY_BYTES (1 << 30)

/* The revision whose copy a signal has to delete. */
static const Revision *volatile under_way;

static void on_signal(int number) {
    if (under_way)
        unlink(under_way->writer.file.path);
    raise(number);
}

static void delete_at_signals(const Revision *revision) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND}, before;

    under_way = revision;
    FOREACH_ARRAY (number, numbers, COUNT_OF(numbers))
        if (sigaction(*number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(*number, &action, NULL);

    /* A limit on the size of files is then an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

static bool is_still_at(const char *path, const struct stat *file) {
    struct stat st;

    return lstat(path, &st) == 0 && st.st_dev == file->st_dev && st.st_ino == file->st_ino;
}

/* Returns the new file, locked. One that is there already is another revision's, which is waited
 * for, or else was left by one that was killed. The lock is a shared one, because readers take
 * an exclusive lock on a capture to mean that it is being recorded. */
static int create_draft(const char *path) {
    for (;;) {
        _cleanup_(closep) int fd = open(path, DRAFT_FLAGS | O_CREAT | O_EXCL, 0600);
        bool is_new = fd >= 0;
        struct stat st;

        if (!is_new && errno != EEXIST)
            return -errno;
        if (!is_new && (fd = open(path, DRAFT_FLAGS)) < 0 && errno == ENOENT)
            continue;
        if (fd < 0 || flock(fd, is_new ? LOCK_SH : LOCK_EX) < 0 || fstat(fd, &st) < 0)
            return -errno;
        if (!is_still_at(path, &st))
            continue;
        if (is_new)
            return TAKE_FD(fd);
        if (unlink(path) < 0)
            return -errno;
    }
}

static int refuse(const Revision *revision, int error, Reason *why) {
    return reason_set_errno(why, REASON_CAPTURE_UNCHANGED, error, "%s", revision->path);
}

int revision_begin(Revision *revision, const char *path, Reason *why) {
    CaptureFile *draft = &revision->writer.file;
    struct stat *st = &revision->original;

    *revision = (Revision){.writer.file.lock = -1};
    if (capture_read_head(&revision->head, path, why) < 0)
        return -ECANCELED;
    if (revision->head.recording)
        return reason_set(why, REASON_CAPTURE_IN_USE, "%s", path);
    if (!realpath(path, revision->path))
        return reason_set_errno(why, REASON_CAPTURE_UNREADABLE, errno, "%s", path);
    if (eaccess(revision->path, W_OK) < 0)
        return refuse(revision, errno, why);

    FORMAT(draft->path, "%s" CAPTURE_REVISION_SUFFIX, revision->path);
    if ((draft->lock = create_draft(draft->path)) < 0)
        return refuse(revision, draft->lock, why);
    revision->has_draft = true;
    delete_at_signals(revision);

    /* Root could write to a read-only file too, but is as unlikely to mean that. */
    if (stat(revision->path, st) < 0)
        return refuse(revision, errno, why);
    if (!(st->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return refuse(revision, EACCES, why);
    if (fchown(draft->lock, st->st_uid, st->st_gid) < 0 && st->st_uid != geteuid())
        return reason_set(why, REASON_CAPTURE_UNCHANGED, "%s belongs to another user", path);
    return 0;
}

int revision_open(Revision *revision, Reason *why) {
    _cleanup_(closep) int fd = open(revision->path, O_RDONLY | O_CLOEXEC);
    ssize_t copied;

    /* Reading the head has merged any write-ahead log into the file, unless that was not possible.
     */
    if (capture_file_read_header(fd).write_version == 2)
        return reason_set(why, REASON_CAPTURE_UNCHANGED,
                          "%s was not finished by its recorder, and is open in another program or "
                          "belongs to another user",
                          revision->path);
    while ((copied = sendfile(revision->writer.file.lock, fd, NULL, COPY_BYTES)) > 0)
        ;
    if (copied < 0)
        return refuse(revision, errno, why);
    writer_open_copy(&revision->writer);
    return 0;
}

int revision_commit(Revision *revision, Reason *why) {
    const struct stat *st = &revision->original;
    Writer *writer = &revision->writer;
    int fd = writer->file.lock;

    if (writer_finish_copy(writer) < 0)
        return reason_set(why, REASON_CAPTURE_UNCHANGED, "%s", reason_details(&writer->failure));
    if (fchmod(fd, st->st_mode & ACCESSPERMS) < 0 ||
        futimens(fd, (struct timespec[]){st->st_atim, st->st_mtim}) < 0 || fsync(fd) < 0)
        return refuse(revision, errno, why);
    if (!is_still_at(revision->path, st))
        return reason_set(why, REASON_CAPTURE_UNCHANGED,
                          "%s has been deleted or replaced meanwhile", revision->path);
    if (places_contain(revision->path) &&
        arrival_keep(revision->path, revision->head.info.start_unix_ns, why) < 0)
        return -ECANCELED;

    under_way = NULL;
    if (rename(writer->file.path, revision->path) < 0)
        return refuse(revision, errno, why);
    revision->has_draft = false;
    capture_file_close(&writer->file);
    return 0;
}

void revision_clear(Revision *revision) {
    under_way = NULL;
    if (revision->has_draft)
        unlink(revision->writer.file.path);
    capture_file_close(&revision->writer.file);
}
