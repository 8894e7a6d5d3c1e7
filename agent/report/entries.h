/* SPDX-License-Identifier: MIT */
/* Log entries and the findings of `gfxmon doctor`, for people. */
#pragma once

#include "daemon/common/checks.h"
#include "daemon/common/log-file.h"

void log_entry_write(char *fields[LOG_FIELD_COUNT], FILE *out);
void checks_write(const cJSON *checks, FILE *out);
