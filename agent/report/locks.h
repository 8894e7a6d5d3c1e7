/* SPDX-License-Identifier: MIT */
/* Presents the contended locks of a profile, as a table and as JSON. */
#pragma once

#include "agent/analysis/summary.h"
#include "agent/report/table.h"
#include "daemon/common/json.h"

/* Shows the table if any lock was waited for long enough to matter, and tells whether it did. */
bool locks_list_table(const Summary *summary, TableHandler *handler, void *data);

/* Adds the member "locks" to a report. */
void json_add_locks(cJSON *report, const Summary *summary);
