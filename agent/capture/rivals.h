/* SPDX-License-Identifier: MIT */
/* A rival is whatever had the CPU while the presenting thread waited for it. A capture has only its
 * name, which is that of another process or that of one of the program's own threads. */
#pragma once

#include "agent/capture/evidence.h"

bool rival_is_own_thread(const CaptureEvidence *evidence, const char *rival);
