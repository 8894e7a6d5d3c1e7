/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/gpu/clients.h"

#include <math.h>
#include <string.h>

static void add_share(Clients *clients, const Engine *engine, uint64_t busy, uint64_t elapsed) {
    FOREACH_ARRAY (share, clients->shares, ENGINES_MAX)
        if (!share->engine[0] || strcmp(share->engine, engine->name) == 0) {
            COPY_STRING(share->engine, engine->name);
            share->busy += (double)busy / (double)elapsed / (double)engine->capacity;
            clients->has_load = true;
            return;
        }
}

/*
 * Returns how far a counter has risen. A driver may let it fall back for a while, and it counts
 * again once it has caught up.
 */
static uint64_t rise(uint64_t *highest, uint64_t now) {
    uint64_t before = *highest;

    *highest = MAX(before, now);
    return *highest - before;
}

static void compare(Clients *clients, Engine *before, const Engine *now, uint64_t elapsed_ns) {
    if (now->has_ns) {
        uint64_t busy = rise(&before->ns, now->ns);

        /*
         * An engine that was not listed before was unused, unless it shows more time than has
         * passed.
         */
        if (before->has_ns || busy / now->capacity <= elapsed_ns)
            add_share(clients, now, busy, elapsed_ns);
        before->has_ns = true;
    } else if (now->has_cycles && now->has_total) {
        uint64_t busy = rise(&before->cycles, now->cycles);

        if (before->has_cycles && before->has_total && now->total > before->total)
            add_share(clients, now, busy, now->total - before->total);
        before->has_cycles = before->has_total = true;
        before->total = now->total;
    }
}

void clients_take(Clients *clients, const ClientInfo *info, int64_t now_ns, Reading *reading) {
    Client *client = NULL;

    FOREACH_ARRAY (known, clients->list, clients->count)
        if (known->highest.id == info->id)
            client = known;

    /* Duplicates of a descriptor show the same client. */
    if (client && client->read_ns == now_ns)
        return;
    for (GpuFigure figure = 0; figure < GPU_FIGURE_COUNT; figure++)
        if (info->memory.known[figure])
            reading_add(reading, figure, info->memory.values[figure]);

    /* The first reading of a client gives no load, because nothing says when its work was done. */
    if (!client) {
        if ((client = ARRAY_APPEND(clients->list, clients->count)))
            *client = (Client){*info, now_ns};
        return;
    }

    clients->has_load |= info->hides_idle_engines && !info->engine_count;
    FOREACH_ARRAY (engine, info->engines, info->engine_count) {
        Engine *before = fdinfo_engine(&client->highest, engine->name);

        if (before)
            compare(clients, before, engine, now_ns - client->read_ns);
    }
    client->read_ns = now_ns;
}

void clients_end_round(Clients *clients, int64_t now_ns, Reading *reading) {
    double busiest = 0;
    size_t kept = 0;

    /* A driver may count work only when it ends, so a share can exceed 1. */
    FOREACH_ARRAY (share, clients->shares, ENGINES_MAX)
        busiest = MAX(busiest, MIN(share->busy, 1));

    /* A load is rounded to 0 only if the GPU did nothing at all. */
    int64_t load = lround(busiest * FULL_LOAD);
    if (clients->has_load)
        reading_add(reading, FIGURE_LOAD, MAX(load, busiest > 0));

    FOREACH_ARRAY (client, clients->list, clients->count)
        if (client->read_ns == now_ns)
            clients->list[kept++] = *client;
    *clients = (Clients){clients->list, kept};
}

void clients_clear(Clients *clients) {
    free(clients->list);
    *clients = (Clients){};
}
