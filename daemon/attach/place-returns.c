/* SPDX-License-Identifier: MIT */
/*
 * Places the probes that end a profile's present calls under Wine; see include/return-points.h.
 *
 * A return address is only a hint, because the program's stack may hold anything. It gets a probe
 * only after the inspector has confirmed that the file has an instruction there, behind a call.
 * These places are not cached on disk: a profile asks for one or two, and loses no frame meanwhile.
 */
#include "daemon/attach/pass.h"
#include "daemon/attach/return-obstacles.h"

#define RETURN_PROBES_MAX 8

/* A file that is opened only for this stays out of the cache, or auto-detect would open it too. */
static File *get_caller(Pass *pass, const Mapping *mapping) {
    size_t count = pass->survey->file_count;
    File *file = mapping && mapping->inode ? files_get(pass, mapping, false) : NULL;

    if (file && pass->survey->file_count > count)
        file->has_unsaved = false;
    return file;
}

static bool has_probe(const Probes *probes, const File *file, uint64_t offset) {
    FOREACH_ARRAY (probe, probes->items, probes->count)
        if (probe->file == file->fd && probe->offset == offset)
            return true;
    return false;
}

static bool reserve(Pass *pass, const File *file, uint64_t offset) {
    Answer answer;
    const Site *site = answer.sites.items;

    return file_ask(pass, file, &(Question){ASK_VERIFY_RETURN, .site.entry = offset}, -1, &answer,
                    &(Reason){}) >= 0 &&
           answer.sites.count && site->entry + site->point.skip == offset &&
           place_reserve(pass, file, site->entry, site->point);
}

/* Fails with -ECANCELED if there must be no probe at @address. */
static int place_at(Pass *pass, uint64_t address) {
    Probes *probes = &pass->survey->returns;
    const Mapping *mapping = maps_find(&pass->survey->maps, address);
    const File *file = get_caller(pass, mapping);
    const Cookie cookie = {.slot = probes->slot, .role = ROLE_PRESENT_END};

    if (!file)
        return -ECANCELED;

    uint64_t offset = address - mapping->start + mapping->offset;
    if (has_probe(probes, file, offset))
        return 0;
    if (probes->count == RETURN_PROBES_MAX || !reserve(pass, file, offset))
        return -ECANCELED;
    return probes_add(probes, &(Probe){file->fd, probes->program->fd, false, offset, cookie.value},
                      1);
}

static void serve(Pass *pass, size_t number, uint64_t claim) {
    volatile Returns *returns = &pass->survey->slot->returns;
    int r = place_at(pass, returns->points[number].address);

    /* A thread's exit triggers another pass, which tries again. */
    if (r == -ESRCH)
        return;

    pass->survey->return_claims.items[number] = claim;
    if (r >= 0)
        returns->points[number].served_claim = claim;
    else if (r == -ECANCELED)
        return_obstacles_add(returns, OBSTACLE_NO_PLACE_FOR_PROBE);
    else
        return_obstacles_add_error(returns, r);
}

ReturnClaims place_copy_claims(const Survey *survey) {
    ReturnClaims claims = {};

    for (size_t i = 0; i < RETURN_POINTS && survey->slot; i++)
        claims.items[i] = survey->slot->returns.points[i].claimed_at;
    return claims;
}

void place_returns(Pass *pass, const ReturnClaims *claims) {
    Survey *survey = pass->survey;
    volatile Slot *slot = survey->slot;

    if (!slot || !slot->returns.under_wine)
        return;
    if (slot->returns.probe_strays.are_too_many) {
        return_obstacles_add(&slot->returns, OBSTACLE_CROWDED);
        probes_remove(&survey->returns);
        return;
    }

    for (size_t i = 0; i < RETURN_POINTS && slot->enabled && !pass->result->fatal.code; i++)
        if (claims->items[i] != survey->return_claims.items[i])
            serve(pass, i, claims->items[i]);
}
