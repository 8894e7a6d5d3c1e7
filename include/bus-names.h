/* SPDX-License-Identifier: MIT */
/* Names on the bus. org.gfxmon.Monitor1.xml has the members. */
#pragma once

#define MONITOR_BUS_NAME "org.gfxmon.Monitor1"
#define MONITOR_INTERFACE "org.gfxmon.Monitor1"
#define MONITOR_PATH "/org/gfxmon/Monitor1"

/* An error's name is this and a reason code. */
#define MONITOR_ERROR_PREFIX "org.gfxmon.Monitor1.Error."

/* Where a private daemon listens: formatted with its owner's uid and the pid of its tree. */
#define MONITOR_PRIVATE_ADDRESS "unix:abstract=gfxmon/%u/%d"

/* What polkit is asked, and how long Attach waits for someone to type a password. */
#define MONITOR_ACTION_ATTACH_ANY "org.gfxmon.attach-any"
#define MONITOR_PROMPT_TIMEOUT_S 300

/* The longest duration that Attach takes, in seconds: a year. */
#define MONITOR_DURATION_MAX (366.0 * 24 * 3600)
