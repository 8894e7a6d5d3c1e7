/* SPDX-License-Identifier: MIT */
/* Hands each of the program's events to the parts of the recorder that it concerns. */
#pragma once

#include "daemon/recorder/compute/tracer.h"
#include "daemon/recorder/marks.h"

void dispatch_event(Timeline *timeline, Marks *marks, Tracer *tracer, const Event *event);
