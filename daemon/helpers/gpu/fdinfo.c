/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/gpu/fdinfo.h"

#include <string.h>

#include "daemon/common/text.h"

/*
 * The memory regions, by how their names begin. Others, such as amdgpu's doorbells, hold no
 * buffers.
 */
static const struct {
    const char *prefix;
    GpuFigure figure;
} regions[] = {
    {"vram", FIGURE_VIDEO_MEMORY},    /* amdgpu, xe */
    {"local", FIGURE_VIDEO_MEMORY},   /* i915 */
    {"gtt", FIGURE_SYSTEM_MEMORY},    /* amdgpu, xe */
    {"cpu", FIGURE_SYSTEM_MEMORY},    /* amdgpu */
    {"system", FIGURE_SYSTEM_MEMORY}, /* i915, xe */
    {"memory", FIGURE_SYSTEM_MEMORY}, /* drivers with only one region */
};

static const struct {
    const char *name;
    int shift;
} units[] = {{"", 0}, {"KiB", 10}, {"MiB", 20}};

/* Returns what follows @prefix in @text, or NULL. */
static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

Engine *fdinfo_engine(ClientInfo *info, const char *name) {
    FOREACH_ARRAY (engine, info->engines, info->engine_count)
        if (strcmp(engine->name, name) == 0)
            return engine;
    if (info->engine_count == ENGINES_MAX || strlen(name) >= ENGINE_NAME_SIZE)
        return NULL;

    Engine *engine = &info->engines[info->engine_count++];
    *engine = (Engine){.capacity = 1};
    COPY_STRING(engine->name, name);
    return engine;
}

static void take_engine(ClientInfo *info, const char *key, uint64_t number, const char *unit) {
    const char *name;
    Engine *engine;

    if ((name = after(key, "engine-capacity-"))) {
        if ((engine = fdinfo_engine(info, name)))
            engine->capacity = MAX(number, 1);
    } else if ((name = after(key, "engine-"))) {
        if (strcmp(unit, "ns") == 0 && (engine = fdinfo_engine(info, name))) {
            engine->has_ns = true;
            engine->ns = number;
        }
    } else if ((name = after(key, "cycles-")) && (engine = fdinfo_engine(info, name))) {
        engine->has_cycles = true;
        engine->cycles = number;
    } else if ((name = after(key, "total-cycles-")) && (engine = fdinfo_engine(info, name))) {
        engine->has_total = true;
        engine->total = number;
    }
}

static void take_memory(Reading *memory, const char *name, uint64_t number, const char *unit) {
    FOREACH_ARRAY (region, regions, COUNT_OF(regions))
        FOREACH_ARRAY (scale, units, COUNT_OF(units))
            if (after(name, region->prefix) && strcmp(unit, scale->name) == 0 &&
                number <= (uint64_t)FIGURE_MAX >> scale->shift)
                reading_add(memory, region->figure, (int64_t)(number << scale->shift));
}

bool fdinfo_read(FILE *file, ClientInfo *info) {
    _cleanup_(freep) char *line = NULL;
    bool has_driver = false;
    Reading legacy = {};
    size_t size = 0;

    *info = (ClientInfo){};
    while (getline(&line, &size, file) > 0) {
        char key[64], value[32], unit[8] = "";
        const char *region;
        uint64_t number;

        if (sscanf(line, "drm-%63[^:]: %31s %7s", key, value, unit) < 2)
            continue;
        if (strcmp(key, "driver") == 0) {
            has_driver = true;
            info->hides_idle_engines = strcmp(value, "amdgpu") == 0;
        }
        if (!text_to_number(value, INT64_MAX, &number))
            continue;

        if (strcmp(key, "client-id") == 0)
            info->id = number;
        else if ((region = after(key, "resident-")))
            take_memory(&info->memory, region, number, unit);
        else if ((region = after(key, "memory-")))
            take_memory(&legacy, region, number, unit);
        else
            take_engine(info, key, number, unit);
    }

    /*
     * amdgpu also lists the same memory under its old keys, so those count only without the new
     * ones.
     */
    if (!reading_shows_use(&info->memory))
        info->memory = legacy;
    return has_driver && (info->engine_count || reading_shows_use(&info->memory));
}
