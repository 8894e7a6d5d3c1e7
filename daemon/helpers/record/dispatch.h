/* SPDX-License-Identifier: MIT */
/* Hands each of the program's events to the parts of the recorder that it concerns. */
#pragma once

#include "daemon/helpers/record/compute/tracer.h"
#include "daemon/helpers/record/frames/annotations.h"

void dispatch_event(Timeline *timeline, Annotations *annotations, Tracer *tracer,
                    const Event *event);
