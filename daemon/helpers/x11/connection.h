/* SPDX-License-Identifier: MIT */
/*
 * Connects to the X server that the watched program uses, with that program's cookie. This is the
 * only code of the helper that opens a file or a socket, and it reads nothing that the server
 * sends.
 */
#pragma once

#include <X11/Xauth.h>

#include "daemon/protocol/x11.h"

/* Returns a socket that is connected to @server, or -1. */
int connection_open(const X11Server *server);

#define COOKIES_MAX 8

/*
 * Lists the cookies for @server that the program with the thread @tid may have used, and returns
 * their number. The service keeps the host name that it started with, so that name only decides
 * which cookie comes first.
 */
size_t connection_find_cookies(const X11Server *server, uint32_t tid, Xauth *cookies[COOKIES_MAX]);
