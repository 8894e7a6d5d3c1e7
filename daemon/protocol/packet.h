/* SPDX-License-Identifier: MIT */
/* Sends and receives packets that carry file descriptors, over a helper's packet socket. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PACKET_FDS_MAX 2

/* Sends @size bytes with the descriptors in @fds, up to the first that is negative. */
int packet_send(int socket, const void *data, size_t size, const int fds[PACKET_FDS_MAX],
                int flags);

/*
 * Returns whether a packet of exactly @size bytes has come. Its descriptors, which the caller must
 * close, are put in @fds, and -1 in the places that are left.
 */
bool packet_receive(int socket, void *data, size_t size, int fds[PACKET_FDS_MAX]);

/*
 * Makes the process exit when the other end of @socket is closed. That takes a thread of its own,
 * so that it works even while the helper hangs.
 */
int packet_exit_on_hangup(int socket);
