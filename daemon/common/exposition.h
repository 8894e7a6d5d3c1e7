/* SPDX-License-Identifier: MIT */
/* Writes metrics in Prometheus's text exposition format. */
#pragma once

#include "daemon/common/json.h"

/* @families is what GetMetrics returns: [{name, type, help, samples: [{name, labels, value}]}]. */
void exposition_write(const cJSON *families, FILE *out);
