/* SPDX-License-Identifier: MIT */
/* Presents the tallies as Prometheus metric families. The table `families` declares each one. */
#include <math.h>

#include "daemon/metrics/metrics-private.h"

/* A program holds the sums of the tallies and accounts that have one label. */
typedef struct Program {
    const char *label;
    double counts[COUNTS];
    double failures[REASON_COUNT];
    double recording, fps;
} Program;

typedef struct Family Family;

/* The functions that add a family's samples get this. */
typedef struct Page {
    const Metrics *metrics;
    const Family *family;
    const Program *program; /* OTHER_PROGRAMS if the family is not by program */
    cJSON *samples;
    bool out_of_memory;
} Page;

struct Family {
    const char *name, *type, *help;
    void (*add)(Page *page);
    bool by_program;
    Count count;
};

/* Adds a sample, with the extra label @key=@text unless @key is NULL. */
static void add_sample(Page *page, const char *suffix, const char *key, const char *text,
                       double value) {
    cJSON *sample = json_add_object(page->samples), *labels;
    char name[64];

    FORMAT(name, "%s%s", page->family->name, suffix);
    if (!cJSON_AddStringToObject(sample, "name", name) ||
        !(labels = cJSON_AddObjectToObject(sample, "labels")) ||
        (page->family->by_program &&
         !cJSON_AddStringToObject(labels, "program", page->program->label)) ||
        (key && !cJSON_AddStringToObject(labels, key, text)) ||
        !cJSON_AddNumberToObject(sample, "value", value))
        page->out_of_memory = true;
}

static void add_plain(Page *page, double value) {
    add_sample(page, "", NULL, NULL, value);
}

static void add_build(Page *page) {
    add_sample(page, "", "version", GFXMON_VERSION, 1);
}

static void add_running(Page *page) {
    add_plain(page, !page->metrics->stopped);
}

static void add_recording(Page *page) {
    add_plain(page, page->program->recording);
}

static void add_fps(Page *page) {
    if (!isnan(page->program->fps))
        add_plain(page, round(page->program->fps * 100) / 100);
}

static void add_count(Page *page) {
    add_plain(page, page->program->counts[page->family->count]);
}

static void add_frame_times(Page *page) {
    static const double bounds_us[] = FRAME_BOUNDS_US;
    const double *counts = page->program->counts;
    double frames = 0;

    for (size_t i = 0; i < FRAME_BUCKETS; i++) {
        char bound[16] = "+Inf";

        if (i < COUNT_OF(bounds_us))
            FORMAT(bound, "%g", bounds_us[i] / US_PER_S);
        frames += counts[COUNT_BUCKETS + i];
        add_sample(page, "_bucket", "le", bound, frames);
    }
    add_sample(page, "_sum", NULL, NULL, counts[COUNT_FRAME_NS] / NS_PER_S);
    add_sample(page, "_count", NULL, NULL, frames);
}

static void add_stutters(Page *page) {
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        add_sample(page, "", "cause", cause_names[cause],
                   page->program->counts[COUNT_STUTTERS + cause]);
}

static void add_failures(Page *page) {
    const double *counts = page->program->failures;

    for (ReasonCode code = 0; code < REASON_COUNT; code++)
        if (counts[code] > 0)
            add_sample(page, "", "code", reason_info(code)->name, counts[code]);
}

static const Family families[] = {
    {"gfxmon_build_info", "gauge", "Always 1, with the version of gfxmond.", add_build},
    {"gfxmon_up", "gauge", "1 while gfxmond runs, and 0 once it has been stopped.", add_running},
    {"gfxmon_programs_recording", "gauge", "Programs that are being recorded.", add_recording,
     true},
    {"gfxmon_frames_per_second", "gauge",
     "Frame rate over the last second; of several programs, the highest.", add_fps, true},
    {"gfxmon_frames_total", "counter", "Frames recorded.", add_count, true, COUNT_FRAMES},
    {"gfxmon_frame_time_seconds", "histogram", "Time from one present to the next in a window.",
     add_frame_times, true},
    {"gfxmon_stutters_total", "counter", "Stutters, by their cause.", add_stutters, true},
    {"gfxmon_kernel_launches_total", "counter", "Compute kernels launched.", add_count, true,
     COUNT_LAUNCHES},
    {"gfxmon_lost_events_total", "counter", "Events lost because a recorder did not keep up.",
     add_count, true, COUNT_LOST},
    {"gfxmon_attach_failures_total", "counter",
     "Programs that could not be recorded, or not to their end, by reason code.", add_failures},
};

static void sum_up(Program *program, const Metrics *metrics, uid_t uid, const char *label) {
    const Account *account;
    const Tally *tally;

    *program = (Program){label, .fps = NAN};
    TAILQ_FOREACH (tally, &metrics->tallies, link)
        if (uid_is_among(tally->uid, uid) && strcmp(tally->program, label) == 0) {
            for (Count count = 0; count < COUNTS; count++)
                program->counts[count] += tally->counts[count];
            for (ReasonCode code = 0; code < REASON_COUNT; code++)
                program->failures[code] += tally->failures[code];
        }
    TAILQ_FOREACH (account, &metrics->accounts, link)
        if ((tally = account->tally) && uid_is_among(tally->uid, uid) &&
            strcmp(tally->program, label) == 0) {
            program->recording += !account->closed && !metrics->stopped;
            program->fps = fmax(program->fps, account_fps(account));
        }
}

/* Every label has its series from the start, so that rate() sees the first increase too. */
cJSON *metrics_describe(const Metrics *metrics, uid_t uid) {
    const Rules *rules = &metrics->services->config->metrics_programs;
    _cleanup_(freep) Program *programs = calloc(rules->count + 1, sizeof(*programs));
    _cleanup_(cJSON_Deletep) cJSON *all = cJSON_CreateArray();
    Page page = {metrics};
    size_t count = 0;

    if (!programs)
        return NULL;
    FOREACH_ARRAY (rule, rules->items, rules->count)
        if (strcmp(rule->pattern, OTHER_PROGRAMS) != 0)
            sum_up(&programs[count++], metrics, uid, rule->pattern);
    sum_up(&programs[count++], metrics, uid, OTHER_PROGRAMS);

    FOREACH_ARRAY (family, families, COUNT_OF(families)) {
        cJSON *object = json_add_object(all);

        page.family = family;
        if (!cJSON_AddStringToObject(object, "name", family->name) ||
            !cJSON_AddStringToObject(object, "type", family->type) ||
            !cJSON_AddStringToObject(object, "help", family->help) ||
            !(page.samples = cJSON_AddArrayToObject(object, "samples")))
            return NULL;
        for (size_t i = family->by_program ? 0 : count - 1; i < count; i++) {
            page.program = &programs[i];
            family->add(&page);
        }
    }
    return page.out_of_memory ? NULL : TAKE(all);
}
