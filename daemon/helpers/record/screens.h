/* SPDX-License-Identifier: MIT */
/* Writes what the daemon has counted of the screens into the capture's series. */
#pragma once

#include "daemon/common/capture/writer.h"
#include "daemon/protocol/screens.h"

void screens_write(const ScreenReadings *readings, Writer *writer);
