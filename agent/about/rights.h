/* SPDX-License-Identifier: MIT */
/* What the caller may attach to, and by which way. */
#pragma once

#include <cjson/cJSON.h>

/* Adds "can_attach", "attach_via" and "attach_note". sudo is not asked, as it would log that. */
void rights_describe(cJSON *about, const char *lockdown);
