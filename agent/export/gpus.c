/* SPDX-License-Identifier: MIT */
#include "agent/export/gpus.h"

void gpus_list_facts(const GpuUse *use, FactHandler *handler, void *data) {
}

void json_add_gpus(cJSON *report, const GpuUse *use) {
}
