/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/ticker.h"

#include <sys/socket.h>

#include "daemon/common/macros.h"

/* The first second without a frame is still measured, because it may explain a freeze. */
void ticker_advance(Ticker *ticker, int socket, uint64_t frames) {
    ticker->second++;
    if (frames != ticker->frames[1])
        send(socket, &ticker->second, sizeof(ticker->second), MSG_DONTWAIT | MSG_NOSIGNAL);
    ticker->frames[1] = TAKE_AS(ticker->frames[0], frames);
}
