/* SPDX-License-Identifier: MIT */
#include "agent/client/gpus.h"

#include "agent/client/reader.h"

void gpu_use_read(Reader *reader) {
}

void gpu_use_clear(GpuUse *use) {
}
