/* SPDX-License-Identifier: MIT */
/* Builds the findings of `gfxmon doctor`: an array of {check, status, message, code, fix}. */
#pragma once

#include "daemon/common/json.h"

#define CHECK_OK "ok"
#define CHECK_SKIPPED "skipped"
#define CHECK_WARNING "warning"
#define CHECK_FAILED "failed"

/* Adds a check that is ok or was skipped. The message is escaped here. */
void checks_add(cJSON *checks, const char *name, const char *status, const char *format, ...)
    _printf_(4);

/* Adds a check that has failed or gives a warning. */
void checks_add_reason(cJSON *checks, const char *name, const char *status, const Reason *why);
