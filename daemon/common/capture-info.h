/* SPDX-License-Identifier: MIT */
/* A CaptureInfo is what is known about a capture before its first frame. The daemon sends it to the
 * recorder, which stores it in the table `info`. */
#pragma once

#include <string.h>
#include <systemd/sd-id128.h>

#include "daemon/common/identity.h"
#include "daemon/common/machine.h"
#include "daemon/common/names.h"
#include "daemon/common/text.h"

#include "include/capture-format.h"

typedef struct CaptureInfo {
    char id[CAPTURE_ID_SIZE];
    char run[CAPTURE_ID_SIZE]; /* shared by the captures of one `gfxmon run`, or empty */
    Via via;
    pid_t pid;
    char name[PROCESS_NAME_SIZE];
    char executable[PROCESS_PATH_SIZE];
    Origin origin;
    int64_t counted_before; /* the earlier frames of a desktop program that are left out */
    int64_t start_ns;       /* CLOCK_MONOTONIC */
    int64_t start_unix_ns;  /* the same moment on the wall clock */
    Machine machine;

    /* After a restart of gfxmond or the failure of a recorder, these are the id of the capture that
     * was cut short and the time from which this one has every event. */
    char continues[CAPTURE_ID_SIZE];
    int64_t resumed_ns;

    /* The unwinder finds these, so only a capture that has been read has them. */
    char title[CAPTURE_TITLE_SIZE];  /* what people call the program, or else its name */
    char project[PROCESS_PATH_SIZE]; /* the project that an engine was told to run, or empty */
} CaptureInfo;

/* Returns whether @text fits in a mark, or in a capture's name, without being cut short. */
static inline bool label_fits(const char *text) {
    char escaped[2 * CAPTURE_LABEL_SIZE];

    text_escape(escaped, sizeof(escaped), text);
    return strlen(escaped) < CAPTURE_LABEL_SIZE;
}

static inline int capture_id_generate(char id[CAPTURE_ID_SIZE]) {
    sd_id128_t random;
    int r = sd_id128_randomize(&random);

    if (r >= 0)
        snprintf(id, CAPTURE_ID_SIZE, "%s", SD_ID128_TO_STRING(random));
    return r;
}
