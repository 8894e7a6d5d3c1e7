/* SPDX-License-Identifier: MIT */
/* The file that node-exporter reads. It is written behind the loop's back, and only after a change.
 */
#pragma once

#include "daemon/base/services.h"
#include "daemon/common/json.h"

/* Gives the metrics, or NULL. It sets *@may_lapse if they can change without notice. */
typedef cJSON *TextfileSource(void *data, bool *may_lapse);

typedef struct Textfile {
    const Services *services;
    TextfileSource *source;
    void *data;
    char path[INI_FILE_LINE_SIZE]; /* or empty */

    bool outdated, urgent, failing;
    int64_t begun_ns; /* the last writing */
    sd_event_source *timer;

    /* The job's. */
    Job job;
    cJSON *families;
    char target[INI_FILE_LINE_SIZE], written[INI_FILE_LINE_SIZE];
    int error;
} Textfile;

/* The next update also deletes the file that has been written so far, if that is another. */
void textfile_set_path(Textfile *file, const char *path);

/* Has it written within a few seconds, or as soon as can be if that is @urgent. */
void textfile_update(Textfile *file, bool urgent);

/* Only when no job is running. */
void textfile_finish(Textfile *file);
