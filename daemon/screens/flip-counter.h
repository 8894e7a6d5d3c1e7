/* SPDX-License-Identifier: MIT */
/* The flip counter runs bpf/optional/screens.bpf.c for all watches. It loads those programs when
 * they are first needed, because DRM is a module that may come after the daemon, and it keeps them
 * attached only for as long as somebody asks for counts. */
#pragma once

#include "daemon/base/services.h"
#include "daemon/protocol/screens.h"

FlipCounter *flip_counter_new(const Services *services);

/* The counter's job must not be running. */
void flip_counter_free(FlipCounter *counter);

/* Starts counting, or goes on with it for a few more seconds. Fails for as long as it cannot. */
int flip_counter_keep_running(FlipCounter *counter, Reason *why);

/* Lists the screens of the display servers that @thread is connected to, whoever may see them, and
 * returns their number. A screen is known from its first event after counting has started. */
size_t flip_counter_list(const FlipCounter *counter, pid_t thread, Screen screens[SCREENS_MAX]);
