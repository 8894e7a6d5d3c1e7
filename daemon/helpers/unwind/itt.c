/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/itt.h"

#include "daemon/common/binary/memory.h"
#include "daemon/common/text.h"
#include "include/annotation.h"
#include "include/itt.h"

#define DOMAINS_MAX 64

static void search_module(IttSearch *search, const Space *space, const Module *module) {
    _cleanup_(image_close) Image image = {};

    if (module->fd < 0 || !image_open(&image, module->fd) || image.is_32bit)
        return;
    FOREACH_ARRAY (segment, image.segments, image.segment_count) {
        size_t size = 0;
        const uint8_t *data = image_at(&image, segment->p_vaddr, PF_W, &size);
        const uint8_t *found = data && segment->p_type == PT_LOAD
                                   ? memmem(data, size, ITT_MAGIC, ITT_MAGIC_BYTES)
                                   : NULL;

        if (found)
            *(IttCopy *)must(ARRAY_APPEND(search->copies, search->count)) = (IttCopy){
                space_bias(space, module, &image) + segment->p_vaddr + (found - data), module};
    }
}

static bool read_at(const Space *space, const void *address, void *out, size_t size) {
    return pread(space->memory, out, size, (off_t)(uintptr_t)address) == (ssize_t)size;
}

/* Calls in a disabled domain do not even load the collector. */
static void list_disabled(char out[ROW_TEXT_SIZE], const Space *space, const IttGlobal *global) {
    IttDomain domain = {.next = global->domains};

    for (int i = 0; i < DOMAINS_MAX && read_at(space, domain.next, &domain, sizeof(domain)); i++) {
        char name[ANNOTATION_NAME_SIZE] = {};

        if (!domain.enabled &&
            pread(space->memory, name, sizeof(name) - 1, (off_t)(uintptr_t)domain.name) > 0)
            text_list_add(out, ROW_TEXT_SIZE, "%s", name);
    }
}

void itt_look(IttSearch *search, Space *space, Outbox *outbox) {
    char disabled[ROW_TEXT_SIZE] = "";
    IttGlobal global;
    Reason why;

    while (search->modules_seen < space->module_count)
        search_module(search, space, space->modules[search->modules_seen++]);

    FOREACH_ARRAY (copy, search->copies, search->is_inactive ? 0 : search->count) {
        if (pread(space->memory, &global, sizeof(global), (off_t)copy->address) != sizeof(global) ||
            memcmp(global.magic, ITT_MAGIC, ITT_MAGIC_BYTES) != 0)
            continue;
        if (!global.collector && (global.initialised || global.state == ITT_NO_COLLECTOR)) {
            reason_set(&why, REASON_ITT_INACTIVE, "%s has loaded no collector",
                       basename(copy->module->path));
            outbox_add_note(outbox, &why);
            search->is_inactive = true;
            return;
        }
        list_disabled(disabled, space, &global);
        COPY_STRING(search->disabled, disabled);
    }
}

void itt_conclude(const IttSearch *search, Space *space, Outbox *outbox) {
    Reason why;

    reason_set(&why, REASON_ITT_DOMAIN_DISABLED, "%s", search->disabled);
    if (search->disabled[0] && !search->is_inactive && !space_find_module(space, ITT_COLLECTOR))
        outbox_add_note(outbox, &why);
}
