/* SPDX-License-Identifier: MIT */
/* What comes into the recorder: the program's events from the BPF probes, and rows from the
 * unwinder and the GPU helper. Those helpers run as the program's user, who need not be the owner
 * of the capture, so their packets are not trusted. */
#pragma once

#include "daemon/helpers/record/compute/tracer.h"
#include "daemon/helpers/record/frames/annotations.h"

/* Hands an event to each part of the recorder that it concerns. */
void intake_event(Timeline *timeline, Annotations *annotations, Tracer *tracer, const Event *event);

/* Writes the rows of one packet. Returns false if the helper has ended or sent a bad row. */
bool intake_take(int socket, Sender sender, Writer *writer);

/* Takes the unwinder's packets until it has ended, or for ten seconds at most. */
void intake_finish(int socket, Writer *writer);
