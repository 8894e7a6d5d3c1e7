/* SPDX-License-Identifier: MIT */
/* Counts of what has been recorded since the daemon started, for each user and each program that
 * the configuration names. docs/fleet.md has their meanings. */
#pragma once

#include "daemon/base/services.h"
#include "daemon/common/json.h"
#include "daemon/protocol/record.h"

Metrics *metrics_new(const Services *services);

/* Only when no job is running, and all accounts are closed. */
void metrics_free(Metrics *metrics);

/* From the first on there is a textfile, if one is configured. After the second it says that the
 * daemon has ended, and no capture is read any more. */
void metrics_start(Metrics *metrics);
void metrics_stop(Metrics *metrics);

/* After the configuration has changed. */
void metrics_reconfigure(Metrics *metrics);

/* Why a program was not recorded, or not to its end. A code that only informs is no failure. */
void metrics_count_failure(Metrics *metrics, uid_t uid, ReasonCode code);

/* These three take EVERY_USER. Stutters are counted in the background, and only when asked for. */
void metrics_count_now(Metrics *metrics, uid_t uid);
bool metrics_are_counted(const Metrics *metrics, uid_t uid);

/* As for exposition_write(); NULL if memory runs out. */
cJSON *metrics_describe(const Metrics *metrics, uid_t uid);

/* One capture's share in them. */
typedef struct Account Account;

/* For the capture at @path of the user @uid. NULL if memory runs out. */
Account *account_open(Metrics *metrics, const CaptureInfo *info, const Process *process, uid_t uid,
                      gid_t gid, const char *path);
void account_update(Account *account, const RecorderStatus *status, int64_t heard_ns);

/* It frees itself, once the file is read for the last time and its run is in the history. */
void account_close(Account *account, bool has_file);

/* Whether a capture is being recorded, or waits for gfxmon-digest. */
bool metrics_has_accounts(const Metrics *metrics);
