/* SPDX-License-Identifier: MIT */
#include "agent/import/import.h"

#include <fcntl.h>
#include <sys/file.h>

#include "agent/client/finder.h"
#include "agent/import/convert.h"
#include "daemon/common/arrivals.h"
#include "daemon/common/capture/file.h"
#include "daemon/common/paths.h"

/* Imports take turns, so one name will do, and each import replaces a draft that a killed one
 * left. */
#define DRAFT_NAME "import.new"

/* PresentMon logs the compositor beside every program. It is skipped, as auto-detect skips
 * compositors. */
#define COMPOSITOR "dwm.exe"

typedef struct Importer {
    Imported *imported;
    Places places;
    char draft[PATH_MAX];
    int lock;
} Importer;

typedef struct LoggedProcess {
    const LoggedChain *first;
    size_t frames;
} LoggedProcess;

static int importer_begin(Importer *importer, Reason *why) {
    const char *directory = importer->places.captures[PLACE_PRIVATE];

    places_find(&importer->places);
    int r = path_make_directory(directory, 0700);
    if (r < 0 || (importer->lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
        flock(importer->lock, LOCK_EX) < 0)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, r < 0 ? r : errno, "%s", directory);
    FORMAT(importer->draft, "%s/" DRAFT_NAME, directory);
    capture_file_delete(importer->draft);
    return 0;
}

static void importer_clear(Importer *importer) {
    if (importer->draft[0])
        capture_file_delete(importer->draft);
    closep(&importer->lock);
}

/* Returns 1 if the user has no capture with this @id yet, so that it must be drafted and
 * published. */
static int reserve(Importer *importer, const char *id, Reason *why) {
    ImportedCapture *capture =
        ARRAY_APPEND(importer->imported->captures, importer->imported->count);
    char path[PATH_MAX];

    if (!capture)
        return reason_out_of_memory(why);
    FOREACH_ARRAY (directory, importer->places.captures, PLACE_COUNT) {
        path_of_capture(path, *directory, id);
        if (access(path, F_OK) == 0)
            return capture_read_head(&capture->head, path, why);
    }
    return 1;
}

static int publish(Importer *importer, const char *id, Reason *why) {
    ImportedCapture *capture = &importer->imported->captures[importer->imported->count - 1];
    char path[PATH_MAX];

    path_of_capture(path, importer->places.captures[PLACE_PRIVATE], id);
    if (rename(importer->draft, path) < 0)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", path);
    capture->is_new = true;
    return capture_read_head(&capture->head, path, why);
}

static int import_capture(Importer *importer, const CaptureHead *head, Reason *why) {
    if (head->recording)
        return reason_set(why, REASON_CAPTURE_IN_USE, "%s", head->path);
    if (strspn(head->info.id, "0123456789abcdef") != CAPTURE_ID_SIZE - 1)
        return reason_set(why, REASON_CAPTURE_UNREADABLE, "%s (it has no id)", head->path);

    int r = importer_begin(importer, why) ?: reserve(importer, head->info.id, why);
    return r <= 0 ? r
                  : capture_copy(head->path, importer->draft, why)
                        ?: publish(importer, head->info.id, why);
}

static bool is_compositor(const LoggedProcess *process) {
    return strcasecmp(process->first->program, COMPOSITOR) == 0;
}

static int compare_processes(const void *left, const void *right) {
    const LoggedProcess *a = left, *b = right;

    return COMPARE(is_compositor(a), is_compositor(b)) ?: COMPARE(b->frames, a->frames) ?: COMPARE(a->first, b->first);
}

static size_t list_processes(LoggedProcess *processes, const FrameLog *log) {
    size_t count = 0;

    FOREACH_ARRAY (chain, log->chains, log->chain_count) {
        size_t i = 0;

        while (i < count && !chains_share_process(processes[i].first, chain))
            i++;
        if (i == count)
            processes[count++] = (LoggedProcess){chain};
        processes[i].frames += chain->count;
    }
    qsort(processes, count, sizeof(LoggedProcess), compare_processes);
    return count;
}

static int import_log(Importer *importer, const char *path, Progress *progress, Reason *why) {
    _cleanup_(log_clear) FrameLog log = {};
    LoggedProcess processes[LOG_CHAINS_MAX];
    const char *omission = NULL;
    char run[CAPTURE_ID_SIZE];

    progress_step(progress, 0, 2);
    if (log_read(&log, path, progress, why) < 0 || log_align(&log, why) < 0 ||
        importer_begin(importer, why) < 0)
        return -ECANCELED;

    size_t count = list_processes(processes, &log);
    for (; count > 1 && is_compositor(&processes[count - 1]); count--)
        omission = COMPOSITOR " is the compositor of Windows and gets no capture";

    progress_step(progress, 1, 2);
    for (size_t i = 0; i < count; i++) {
        CaptureInfo info;

        convert_describe(&info, &log, processes[i].first);
        if (i == 0)
            COPY_STRING(run, info.id);
        COPY_STRING(info.run, run);

        int r = reserve(importer, info.id, why);
        if (r > 0)
            r = convert_write(importer->draft, &info, &log, processes[i].first, omission, progress,
                              why)
                    ?: publish(importer, info.id, why);
        if (r < 0)
            return r;
    }
    return 0;
}

int import_file(Imported *imported, const char *path, Progress *progress, Reason *why) {
    _cleanup_(importer_clear) Importer importer = {imported, .lock = -1};
    CaptureHead head;

    *imported = (Imported){};
    int r = capture_read_head(&head, path, why);
    if (r >= 0)
        r = import_capture(&importer, &head, why);
    else if (why->code == REASON_NOT_A_CAPTURE)
        r = import_log(&importer, path, progress, why);

    /* The first capture becomes `last`, even if the user had it already. */
    for (size_t i = imported->count; r >= 0 && i-- > 0;)
        r = arrival_renew(imported->captures[i].head.path, why);

    FOREACH_ARRAY (capture, imported->captures, r < 0 ? imported->count : 0)
        if (capture->is_new)
            capture_file_delete(capture->head.path);
    return r;
}

void imported_clear(Imported *imported) {
    free(imported->captures);
    *imported = (Imported){};
}
