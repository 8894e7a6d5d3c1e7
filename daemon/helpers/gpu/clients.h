/* SPDX-License-Identifier: MIT */
/*
 * Turns the counters of a process's DRM clients on one GPU into a load. All clients are read once a
 * second, which is a round, and the load is how far their counters rose since the round before.
 */
#pragma once

#include "daemon/helpers/gpu/fdinfo.h"

typedef struct Client {
    ClientInfo highest; /* the highest value of each counter so far */
    int64_t read_ns;
} Client;

typedef struct Share {
    char engine[ENGINE_NAME_SIZE];
    double busy; /* the fraction of the time, from 0 to 1 */
} Share;

typedef struct Clients {
    Client *list;
    size_t count;

    /* These two are of the current round. */
    Share shares[ENGINES_MAX];
    bool has_load;
} Clients;

/* Adds what one descriptor shows to the round at @now_ns, and adds its memory to @reading. */
void clients_take(Clients *clients, const ClientInfo *info, int64_t now_ns, Reading *reading);

/*
 * Adds the load of the busiest engine to @reading, and forgets the clients that this round did not
 * see.
 */
void clients_end_round(Clients *clients, int64_t now_ns, Reading *reading);

void clients_clear(Clients *clients);
