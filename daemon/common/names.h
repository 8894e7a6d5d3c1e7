/* SPDX-License-Identifier: MIT */
/* The words for APIs and for ways of asking, as the log, the bus and captures spell them. */
#pragma once

#include <stddef.h>

#include "include/event.h"

/* How a capture was asked for. */
typedef enum Via {
    VIA_NONE,
    VIA_AUTO,
    VIA_ATTACH,
    VIA_RUN,
} Via;

const char *via_name(Via via);
const char *api_name(Api api);

/* The APIs in the bit set @apis, separated by commas. */
#define API_LIST_SIZE 64
void api_list(char out[API_LIST_SIZE], unsigned apis);
