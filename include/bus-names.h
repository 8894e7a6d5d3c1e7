/* SPDX-License-Identifier: MIT */
/* The names and limits that the daemon and its clients share on the bus. daemon/bus/interface.c
 * declares the interface's members. */
#pragma once

#define MONITOR_BUS_NAME "org.gfxmon.Monitor1"
#define MONITOR_INTERFACE "org.gfxmon.Monitor1"
#define MONITOR_PATH "/org/gfxmon/Monitor1"

/* An error's name is this prefix followed by a reason code. */
#define MONITOR_ERROR_PREFIX "org.gfxmon.Monitor1.Error."

/* A private daemon listens here. Format it with its owner's uid and the pid at the top of its tree.
 */
#define MONITOR_PRIVATE_ADDRESS "unix:abstract=gfxmon/%u/%d"

/* This is the action that polkit is asked about, and how long Attach waits for a password. */
#define MONITOR_ACTION_ATTACH_ANY "org.gfxmon.attach-any"
#define MONITOR_PROMPT_TIMEOUT_S 300

/* Attach accepts a duration of up to a year, in seconds. */
#define MONITOR_DURATION_MAX (366.0 * 24 * 3600)
