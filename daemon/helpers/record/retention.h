/* SPDX-License-Identifier: MIT */
/* Keeps a user's directory of captures within its limits, by deleting the oldest. */
#pragma once

#include "daemon/protocol/record.h"

/* It spares those that are pinned, named or being recorded, and adds the rest to @deleted. Fails
 * with DISK_LIMIT if that does not make room. */
int retention_apply(const RecorderStart *start, uint32_t *deleted, Reason *why);
