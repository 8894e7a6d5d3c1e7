/* SPDX-License-Identifier: MIT */
/* Takes the unwinder's rows into the capture. It runs as the program's user, who may be another. */
#pragma once

#include "daemon/common/capture/writer.h"

/* Takes one packet. False once the unwinder has ended, or has sent nonsense. */
bool intake_take(int socket, Sender sender, Writer *writer);

/* Takes all until the unwinder has ended, unless that takes too long. */
void intake_finish(int socket, Writer *writer);
