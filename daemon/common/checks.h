/* SPDX-License-Identifier: MIT */
/* The findings of `gfxmon doctor`: an array of {check, status, message, code, fix}. */
#pragma once

#include "daemon/common/json.h"

#define CHECK_OK "ok"
#define CHECK_SKIPPED "skipped"
#define CHECK_WARNING "warning"
#define CHECK_FAILED "failed"

/* For a check that is ok or skipped. The message is escaped. */
void checks_add(cJSON *checks, const char *name, const char *status, const char *format, ...)
    _printf_(4);

/* For one that has failed or gives a warning. */
void checks_add_reason(cJSON *checks, const char *name, const char *status, const Reason *why);
