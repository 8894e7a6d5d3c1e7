/* SPDX-License-Identifier: MIT */
/*
 * Finds out whether a program that presents nothing shows pictures all the same, as one does that
 * draws into the front buffer or with the CPU. Such pictures are no frames, because a program may
 * send any number of them for one. They are counted only so that gfxmon can say why it has no
 * frames.
 *
 * A software driver sends its presents through the same functions. So the probes are placed only in
 * a program that has been silent for a while, and are removed when it presents or computes.
 */
#include "daemon/attach/pass.h"

static void place_in_file(Pass *pass, const File *file) {
    Sites batch = {.is_32bit = file->known.sites.is_32bit};

    FOREACH_ARRAY (known, file->known.sites.items, file->known.sites.count) {
        Site site = {known->entry, known->function, known->without_call};

        if (function_at(site.function)->role == ROLE_PICTURE &&
            place_reserve(pass, file, site.entry, site.point))
            batch.items[batch.count++] = site;
    }

    /* No frame depends on these probes, so a failure only leaves the reason less exact. */
    probes_place(&pass->survey->pictures, file->fd, &batch, (Cookie){});
}

void place_pictures(Pass *pass) {
    Survey *survey = pass->survey;

    if (!survey->wishes.pictures) {
        probes_adopt(&survey->unused, &survey->pictures);
        return;
    }
    if (survey->pictures.count || pass->result->fatal.code)
        return;

    survey->pictures.thread = survey->probes.thread;
    FOREACH_ARRAY (mapping, survey->maps.items, survey->maps.count) {
        const File *file = library_from_name(mapping->name) & LIBRARY_X11_PICTURES
                               ? files_get(pass, mapping, false)
                               : NULL;

        if (file)
            place_in_file(pass, file);
    }
}
