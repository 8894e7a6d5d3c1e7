/* SPDX-License-Identifier: MIT */
/* Reads the configuration again. A file with a mistake changes nothing. */
#pragma once

#include "daemon/monitor/monitor.h"

typedef struct Reloader {
    Config *config;
    Monitor *monitor;
    Reason outcome;        /* of the last time, once the job is not running */
    JobFunction *listener; /* is told when the default of auto-detect has changed */
    void *listener_data;

    Job job;
    Config fresh;
    bool again; /* the file may have changed since the job read it */
} Reloader;

void reloader_start(Reloader *reloader);
