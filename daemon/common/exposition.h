/* SPDX-License-Identifier: MIT */
/* Prometheus's text format. */
#pragma once

#include "daemon/common/json.h"

/* @families are what GetMetrics gives: [{name, type, help, samples: [{name, labels, value}]}]. */
void exposition_write(const cJSON *families, FILE *out);
