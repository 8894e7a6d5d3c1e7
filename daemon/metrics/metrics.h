/* SPDX-License-Identifier: MIT */
/* The metrics count what has been recorded since the daemon started, for each user and for each
 * program that the configuration names. docs/fleet.md says what they mean. */
#pragma once

#include "daemon/base/services.h"
#include "daemon/common/json.h"
#include "daemon/protocol/record.h"

Metrics *metrics_new(const Services *services);

/* No job may be running, and every account must be closed. */
void metrics_free(Metrics *metrics);

/* Starts writing the textfile, if one is configured. */
void metrics_start(Metrics *metrics);

/* Makes the textfile say that the daemon has ended, and stops reading captures. */
void metrics_stop(Metrics *metrics);

/* Applies a change of the configuration. */
void metrics_reconfigure(Metrics *metrics);

/* Counts that a program was not recorded, or not to its end. Informational codes do not count. */
void metrics_count_failure(Metrics *metrics, uid_t uid, ReasonCode code);

/* Stutters are counted in the background, and only on demand. The first function starts that for
 * @uid's captures, and the second says whether it is done. Both accept EVERY_USER. */
void metrics_count_now(Metrics *metrics, uid_t uid);
bool metrics_are_counted(const Metrics *metrics, uid_t uid);

/* Returns the metrics of @uid or EVERY_USER for exposition_write(), or NULL if memory runs out. */
cJSON *metrics_describe(const Metrics *metrics, uid_t uid);

/* An account is one capture's share of the metrics. */
typedef struct Account Account;

/* Opens the account of user @uid's capture at @path. Returns NULL if memory runs out. */
Account *account_open(Metrics *metrics, const CaptureInfo *info, const Process *process, uid_t uid,
                      gid_t gid, const char *path);
void account_update(Account *account, const RecorderStatus *status, int64_t heard_ns);

/* The account frees itself once its file has been read for the last time, which also puts the run
 * into the user's history. */
void account_close(Account *account, bool has_file);

/* Whether any capture is being recorded or is waiting for gfxmon-digest. */
bool metrics_has_accounts(const Metrics *metrics);
