/* SPDX-License-Identifier: MIT */
#include "agent/analysis/setup.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "agent/analysis/work.h"
#include "agent/capture/drivers.h"
#include "daemon/common/text.h"

#define ID_SHOWN 8

const AspectInfo aspect_infos[ASPECTS] = {
    [ASPECT_DRIVER] = {"driver", "Driver", "driver"},
    [ASPECT_BUILD] = {"build", "Build", "program's build"},
    [ASPECT_TRANSLATORS] = {"translators", "Through", "translators"},
    [ASPECT_VARIABLES] = {"variables", "Variables", "graphics variables"},
    [ASPECT_LINUX] = {"kernel", "Kernel", "kernel"},
    [ASPECT_OS] = {"os", "System", "system"},
    [ASPECT_GPUS] = {"gpus", "GPUs", "GPU"},
    [ASPECT_CPU] = {"cpu", "CPU", "CPU"},
    [ASPECT_WINDOW] = {"window", "Window", "window"},
    [ASPECT_MEMORY] = {"memory", "Memory", "memory"},
    [ASPECT_DEPTH] = {"depth", "Depth", "depth"},
};

/* Some drivers have their version in the file name, as libnvidia-glcore.so.550.78 and
 * libgallium-24.2.so do. */
static int length_without_version(const Build *build) {
    const char *at = build->file;

    while (*at && !(build->is_driver && strchr(".-", *at) && isdigit((unsigned char)at[1])))
        at++;
    return (int)(at - build->file);
}

static void add_file(char *files, size_t size, const Build *build) {
    size_t used = strlen(files);

    if (build->id[0] && !strchr(build->file, '/') && !strchr(build->id, '/') &&
        used + strlen(build->file) + strlen(build->id) + 2 < size)
        sprintf(files + used, "/%.*s/%s", length_without_version(build), build->file, build->id);
}

/* Under Wine the build that is shown is that of the .exe, and not of Wine's loader. */
static void add_program(Setup *setup, const Capture *capture) {
    FOREACH_ARRAY (build, capture->builds, capture->build_count) {
        if (build->is_driver)
            continue;
        if (!setup->texts[ASPECT_BUILD][0] || text_matches("*.exe", build->file))
            FORMAT(setup->texts[ASPECT_BUILD], "%.*s", ID_SHOWN, build->id);
        add_file(setup->files[ASPECT_BUILD], sizeof(setup->files[0]), build);
    }
}

/* A Mesa Vulkan driver that tells no version gets that of another driver which the Vulkan loader
 * has loaded too. */
static const char *name_driver(const Capture *capture, const Build *driver) {
    if (driver->version[0])
        return driver->version;
    if (text_matches("libvulkan_*.so", driver->file))
        FOREACH_ARRAY (other, capture->builds, capture->build_count)
            if (other->version[0])
                return other->version;
    return driver->file;
}

static void add_drivers(Setup *setup, const Capture *capture, BuildSet drivers) {
    char *text = setup->texts[ASPECT_DRIVER];

    FOREACH_ARRAY (build, capture->builds, capture->build_count) {
        const char *name = name_driver(capture, build);

        if (!(drivers >> (build - capture->builds) & 1))
            continue;
        if (!strstr(text, name))
            text_list_add(text, sizeof(setup->texts[0]), "%s", name);
        add_file(setup->files[ASPECT_DRIVER], sizeof(setup->files[0]), build);
    }
}

/* An empty text would mean that the aspect is not known. Some translators show only by their
 * threads, which a run of a few frames has no time to list. */
static void add_lists(Setup *setup, const Capture *capture) {
    char words[MAX(TRANSLATORS_WORDS_SIZE, VARIABLES_WORDS_SIZE)];

    if (capture->translators.are_known && capture->evidence.thread_count)
        COPY_STRING(setup->texts[ASPECT_TRANSLATORS],
                    translators_words(words, &capture->translators)[0] ? words : "none");
    if (capture->knows_variables)
        COPY_STRING(setup->texts[ASPECT_VARIABLES],
                    variables_words(words, &capture->head.info.origin.variables)[0] ? words
                                                                                    : "none");
}

void setup_describe(Setup *setup, const Summary *summary) {
    const Capture *capture = summary->capture;
    const Machine *machine = &capture->head.info.machine;
    const SurfaceSummary *surface = work_main_surface(summary);
    const Series *series = surface ? surface->series : NULL;

    *setup = (Setup){};
    add_drivers(setup, capture, capture_find_working_drivers(capture, work_span(capture)));
    add_program(setup, capture);
    add_lists(setup, capture);
    COPY_STRING(setup->texts[ASPECT_LINUX], machine->linux_release);
    COPY_STRING(setup->texts[ASPECT_OS], machine->os);
    COPY_STRING(setup->texts[ASPECT_GPUS], machine->gpus);
    COPY_STRING(setup->texts[ASPECT_CPU], machine->cpu);
    if (machine->cpus && machine->cpu[0])
        text_list_add(setup->texts[ASPECT_CPU], sizeof(setup->texts[0]), "%" PRId64 " CPUs",
                      machine->cpus);

    /* The memory is rounded, because the amount that Linux leaves available changes a little with
     * each release. */
    if (machine->memory_mb)
        FORMAT(setup->texts[ASPECT_MEMORY], "%.0f GiB", ceil((double)machine->memory_mb / 1024));
    if (series && series->width)
        FORMAT(setup->texts[ASPECT_WINDOW], "%" PRId64 "x%" PRId64 "%s%s", series->width,
               series->height, series->mode[0] ? ", " : "", series->mode);
    COPY_STRING(setup->texts[ASPECT_DEPTH], capture_depth_name(capture));
}

void setup_complete(Setup *setup, const Setup *other) {
    for (Aspect aspect = 0; aspect < ASPECTS; aspect++) {
        if (setup->texts[aspect][0])
            continue;
        COPY_STRING(setup->texts[aspect], other->texts[aspect]);
        if (aspect < ASPECTS_WITH_FILES)
            COPY_STRING(setup->files[aspect], other->files[aspect]);
    }
}

/* Returns the build id of a file that @files and @others have in different builds, or NULL. Sets
 * *@share if they have any file in common. */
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

/* A capture may not know which of its drivers did the work, and then lists them all. So if the runs
 * have files in common, only those are compared. */
bool setup_differs(const Setup *a, const Setup *b, Aspect aspect) {
    bool share = false;

    if (aspect < ASPECTS_WITH_FILES && find_rebuilt(a->files[aspect], b->files[aspect], &share))
        return true;
    if (share)
        return false;

    /* All of Mesa's drivers have the same version, and a program may fall back from one to
     * another. */
    if (aspect == ASPECT_DRIVER && a->files[aspect][0] && b->files[aspect][0])
        return true;
    return a->texts[aspect][0] && b->texts[aspect][0] &&
           strcmp(a->texts[aspect], b->texts[aspect]) != 0;
}

unsigned setup_differences(const Setup *a, const Setup *b) {
    unsigned differences = 0;

    for (Aspect aspect = 0; aspect < ASPECTS; aspect++)
        differences |= (unsigned)setup_differs(a, b, aspect) << aspect;
    return differences;
}

const char *setup_words(char out[ASPECT_WORDS_SIZE], const Setup *setup, const Setup *other,
                        Aspect aspect) {
    const char *text = setup->texts[aspect];

    snprintf(out, ASPECT_WORDS_SIZE, "%s", text);
    if (strcmp(text, other->texts[aspect]) != 0 || !setup_differs(setup, other, aspect))
        return out;

    const char *files = setup->files[aspect];
    const char *id = find_rebuilt(files, other->files[aspect], &(bool){0});
    if (id)
        snprintf(out, ASPECT_WORDS_SIZE, "%s (build %.*s)", text,
                 (int)MIN(strcspn(id, "/"), ID_SHOWN), id);
    else
        snprintf(out, ASPECT_WORDS_SIZE, "%s (%.*s)", text, (int)strcspn(files + 1, "/"),
                 files + 1);
    return out;
}
