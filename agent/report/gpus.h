/* SPDX-License-Identifier: MIT */
/* The part of a report that is about the GPUs, for people and as JSON. */
#pragma once

#include "agent/report/facts.h"
#include "agent/report/json.h"

void gpus_list_facts(const GpuUse *use, FactHandler *handler, void *data);
void json_add_gpus(cJSON *report, const GpuUse *use);
