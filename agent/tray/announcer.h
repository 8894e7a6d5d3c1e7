/* SPDX-License-Identifier: MIT */
/* Decides what the user is told, and in which words. */
#pragma once

#include "agent/desktop/remote.h"
#include "agent/tray/burst.h"

typedef struct Announcer {
    Remote *remote;
    Burst bursts[NOTICE_KINDS];
    GHashTable *announced; /* the pids of living programs */
    GHashTable *captures;  /* the ids of those that have begun and not finished */
} Announcer;

void announcer_init(Announcer *announcer, Remote *remote, Notifier *notifier);

/* Whether the log's @entry says that a program is not recorded, against the user's wish. */
bool announcer_is_failure(const cJSON *entry);

/* For what the user has asked of the tray itself. */
void announcer_fail(Announcer *announcer, const char *summary, const Reason *why);
