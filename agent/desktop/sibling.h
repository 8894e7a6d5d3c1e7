/* SPDX-License-Identifier: MIT */
/* Runs gfxmon's other programs, which lie beside this one, and never waits for them. */
#pragma once

#include "agent/desktop/glib.h"
#include "daemon/common/json.h"

/* @words begins with the program's name, and ends in NULL. Gives NULL if it cannot be started. */
GSubprocess *sibling_start(const char *const *words, GSubprocessFlags flags, Reason *why);
GSubprocess *sibling_launch(GSubprocessLauncher *launcher, const char *const *words, Reason *why);

/* Either @result or @why is NULL. */
typedef void AnswerHandler(void *data, const cJSON *result, const Reason *why);

/* Passes on the JSON that the program prints. */
void sibling_ask(const char *const *words, AnswerHandler *handler, void *data);
