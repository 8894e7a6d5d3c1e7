/* SPDX-License-Identifier: MIT */
/* A process's DRM clients on one GPU, whose counters become a load from one round to the next. */
#pragma once

#include "daemon/helpers/gpu/fdinfo.h"

typedef struct Client {
    ClientInfo highest; /* of each counter so far */
    int64_t read_ns;
} Client;

typedef struct Share {
    char engine[ENGINE_NAME_SIZE];
    double busy; /* 1 for all of the time */
} Share;

typedef struct Clients {
    Client *list;
    size_t count;

    /* Of the round that is under way. */
    Share shares[ENGINES_MAX];
    bool has_load;
} Clients;

/* Takes what one descriptor shows in the round at @now_ns, and adds its memory to @reading. */
void clients_take(Clients *clients, const ClientInfo *info, int64_t now_ns, Reading *reading);

/* Adds the load of the busiest engine to @reading, and forgets the clients that were not taken. */
void clients_end_round(Clients *clients, int64_t now_ns, Reading *reading);

void clients_clear(Clients *clients);
