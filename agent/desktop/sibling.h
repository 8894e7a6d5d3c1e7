/* SPDX-License-Identifier: MIT */
/* Starts gfxmon's other programs, which are installed beside this one. It uses GSubprocess instead
 * of spawn.h, so that GLib's main loop collects their output and status without blocking. */
#pragma once

#include "agent/desktop/glib.h"
#include "daemon/common/json.h"

/* @words begins with the program's name and ends in NULL. These return NULL if it cannot start. */
GSubprocess *sibling_start(const char *const *words, GSubprocessFlags flags, Reason *why);
GSubprocess *sibling_launch(GSubprocessLauncher *launcher, const char *const *words, Reason *why);

/* Either @result or @why is NULL. */
typedef void AnswerHandler(void *data, const cJSON *result, const Reason *why);

/* Runs a program, and passes the JSON that it prints to @handler. */
void sibling_ask(const char *const *words, AnswerHandler *handler, void *data);
