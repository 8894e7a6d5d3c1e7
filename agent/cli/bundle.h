/* SPDX-License-Identifier: MIT */
/* The text for a bug report: the system report, the doctor's checks and the end of the log. */
#pragma once

#include "agent/client/choice.h"
#include "daemon/common/json.h"

#define BUNDLE_FIRST_LINE "== gfxmon about\n"
#define BUNDLE_BEGINNING "^" BUNDLE_FIRST_LINE

typedef struct Bundle {
    const cJSON *checks;
    const ProcessChoice *choice; /* the program that was checked, or NULL */
    bool with_names;
} Bundle;

/* Without names, the program that was checked is the only one that it names. With them too, it has
 * no path of a program that the user has told auto-detect to leave alone. */
int bundle_write(const Bundle *bundle, FILE *out, Reason *why);
