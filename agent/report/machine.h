/* SPDX-License-Identifier: MIT */
/* Presents what was measured once a second while the program drew: its busiest threads, who else
 * used the CPU, the machine's pressure, and the CPU's sensors. */
#pragma once

#include <cjson/cJSON.h>

#include "agent/report/facts.h"

/* The list is empty for a capture without frames, and for an imported one. */
FactList machine_fact_list(const Summary *summary);

/* Adds "readings". */
void json_add_readings(cJSON *report, const Capture *capture);

/* Writes why the capture has no series of @kind, such as "there is no cpufreq driver". */
const char *words_for_missing_reading(char out[REASON_MESSAGE_SIZE], const Capture *capture,
                                      ReadingKind kind);
