/* SPDX-License-Identifier: MIT */
/* The announcer listens to the daemon, decides which events deserve a notification, and words
 * them. */
#pragma once

#include "agent/desktop/remote.h"
#include "agent/tray/burst.h"

typedef struct Announcer {
    Remote *remote;
    Burst bursts[NOTICE_KINDS];
    GHashTable *announced; /* the pids of running programs that have been announced */
    GHashTable *captures;  /* the ids of captures that have started and not finished */
} Announcer;

void announcer_init(Announcer *announcer, Remote *remote, Notifier *notifier);

/* Returns whether the log @entry says that a program is not recorded although the user wants it to
 * be. */
bool announcer_is_failure(const cJSON *entry);

/* Announces a failure. The tray calls this when an action of its own fails. */
void announcer_fail(Announcer *announcer, const char *summary, const Reason *why);
