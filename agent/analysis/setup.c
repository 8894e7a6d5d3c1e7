/* SPDX-License-Identifier: MIT */
#include "agent/analysis/setup.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "daemon/common/text.h"

#define ID_SHOWN 8

const AspectInfo aspect_infos[ASPECTS] = {
    [ASPECT_DRIVER] = {"driver", "Driver", "driver"},
    [ASPECT_BUILD] = {"build", "Build", "program's build"},
    [ASPECT_KERNEL] = {"kernel", "Kernel", "kernel"},
    [ASPECT_OS] = {"os", "System", "system"},
    [ASPECT_GPUS] = {"gpus", "GPUs", "GPU"},
    [ASPECT_CPU] = {"cpu", "CPU", "CPU"},
    [ASPECT_WINDOW] = {"window", "Window", "window"},
    [ASPECT_MEMORY] = {"memory", "Memory", "memory"},
    [ASPECT_DEPTH] = {"depth", "Depth", "depth"},
};

static bool tells_version(const Build *build) {
    return build->is_driver && (build->version[0] || strstr(build->file, ".so."));
}

/* As of libnvidia-glcore.so.550.78 and libgallium-24.2.so. */
static int length_without_version(const Build *build) {
    const char *at = build->file;

    while (*at && !(build->is_driver && strchr(".-", *at) && isdigit((unsigned char)at[1])))
        at++;
    return (int)(at - build->file);
}

/* A Vulkan loader loads every driver, and those of Mesa that tell no version have the others'. */
static void add_build(Setup *setup, const Build *build, bool any_tells_version) {
    Aspect aspect = build->is_driver ? ASPECT_DRIVER : ASPECT_BUILD;
    char *text = setup->texts[aspect], *files = setup->files[aspect];
    const char *word = build->version[0] ? build->version : build->file;
    size_t used = strlen(files);

    /* Under Wine the program's own file stands for it, and the loader does not. */
    if (!build->is_driver && (!text[0] || text_matches("*.exe", build->file)))
        snprintf(text, sizeof(setup->texts[0]), "%.*s", ID_SHOWN, build->id);
    else if (build->is_driver && tells_version(build) == any_tells_version && !strstr(text, word))
        text_list_add(text, sizeof(setup->texts[0]), "%s", word);
    if (build->id[0] && !strchr(build->file, '/') && !strchr(build->id, '/') &&
        used + strlen(build->file) + strlen(build->id) + 2 < sizeof(setup->files[0]))
        sprintf(files + used, "/%.*s/%s", length_without_version(build), build->file, build->id);
}

void setup_describe(Setup *setup, const Summary *summary) {
    const Capture *capture = summary->capture;
    const Machine *machine = &capture->head.info.machine;
    const Series *series = summary->surface_count ? summary->surfaces->series : NULL;
    bool any_tells_version = false;

    *setup = (Setup){};
    FOREACH_ARRAY (build, capture->builds, capture->build_count)
        any_tells_version |= tells_version(build);
    FOREACH_ARRAY (build, capture->builds, capture->build_count)
        add_build(setup, build, any_tells_version);
    COPY_STRING(setup->texts[ASPECT_KERNEL], machine->kernel);
    COPY_STRING(setup->texts[ASPECT_OS], machine->os);
    COPY_STRING(setup->texts[ASPECT_GPUS], machine->gpus);
    COPY_STRING(setup->texts[ASPECT_CPU], machine->cpu);
    if (machine->cpus && machine->cpu[0])
        text_list_add(setup->texts[ASPECT_CPU], sizeof(setup->texts[0]), "%" PRId64 " CPUs",
                      machine->cpus);

    /* What a kernel leaves of it changes a little with each. */
    if (machine->memory_mb)
        FORMAT(setup->texts[ASPECT_MEMORY], "%.0f GiB", ceil((double)machine->memory_mb / 1024));
    if (series && series->width)
        FORMAT(setup->texts[ASPECT_WINDOW], "%" PRId64 "x%" PRId64 "%s%s", series->width,
               series->height, series->mode[0] ? ", " : "", series->mode);
    COPY_STRING(setup->texts[ASPECT_DEPTH], capture_depth_name(capture));
}

/* The id of a file that @files and @others both have, in different builds; or NULL. *@share tells
 * whether they have any file in common. */
static const char *find_rebuilt(const char *files, const char *others, bool *share) {
    for (const char *id; *files && (id = strchr(files + 1, '/')); files = strchrnul(id + 1, '/')) {
        size_t name = id + 1 - files, length = strchrnul(id + 1, '/') - files;
        const char *other = memmem(others, strlen(others), files, name);

        *share |= other != NULL;
        if (other && strncmp(other, files, length) != 0)
            return id + 1;
    }
    return NULL;
}

/* A Vulkan loader looks into every driver, and a capture may or may not see those that it puts away
 * again. So only the files that both have count, if there are any. */
unsigned setup_differences(const Setup *a, const Setup *b) {
    unsigned differences = 0;

    for (Aspect aspect = 0; aspect < ASPECTS; aspect++) {
        bool share = false;

        if ((aspect < ASPECTS_WITH_FILES &&
             find_rebuilt(a->files[aspect], b->files[aspect], &share)) ||
            (!share && a->texts[aspect][0] && b->texts[aspect][0] &&
             strcmp(a->texts[aspect], b->texts[aspect]) != 0))
            differences |= 1U << aspect;
    }
    return differences;
}

const char *setup_words(char out[ASPECT_WORDS_SIZE], const Setup *setup, const Setup *other,
                        Aspect aspect) {
    const char *text = setup->texts[aspect];
    const char *id = aspect < ASPECTS_WITH_FILES && strcmp(text, other->texts[aspect]) == 0
                         ? find_rebuilt(setup->files[aspect], other->files[aspect], &(bool){0})
                         : NULL;

    if (id)
        snprintf(out, ASPECT_WORDS_SIZE, "%s (build %.*s)", text,
                 (int)MIN(strcspn(id, "/"), ID_SHOWN), id);
    else
        snprintf(out, ASPECT_WORDS_SIZE, "%s", text);
    return out;
}
