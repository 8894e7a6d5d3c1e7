/* SPDX-License-Identifier: MIT */
/* Writes MonitorLog entries and the findings of `gfxmon doctor` as text. */
#pragma once

#include "daemon/common/checks.h"
#include "daemon/common/log-file.h"

void log_entry_write(char *fields[LOG_FIELD_COUNT], FILE *out);
void checks_write(const cJSON *checks, FILE *out);
