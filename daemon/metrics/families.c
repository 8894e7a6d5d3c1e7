/* SPDX-License-Identifier: MIT */
/* The metrics in Prometheus's terms. */
#include <math.h>

#include "daemon/metrics/state.h"

/* The sums of one label. */
typedef struct Program {
    const char *label;
    double counts[COUNTS];
    double recording, fps;
} Program;

typedef struct Family Family;

typedef struct Page {
    const Metrics *metrics;
    uid_t uid;
    const Family *family;
    const Program *program; /* or NULL */
    cJSON *samples;
    bool out_of_memory;
} Page;

struct Family {
    const char *name, *type, *help;
    void (*add)(Page *page);
    bool by_program;
    Count count;
};

/* @key may be NULL. */
static void add_sample(Page *page, const char *suffix, const char *key, const char *text,
                       double value) {
    cJSON *sample = json_add_object(page->samples), *labels;
    char name[64];

    FORMAT(name, "%s%s", page->family->name, suffix);
    if (!cJSON_AddStringToObject(sample, "name", name) ||
        !(labels = cJSON_AddObjectToObject(sample, "labels")) ||
        (page->program && !cJSON_AddStringToObject(labels, "program", page->program->label)) ||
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
    double counts[REASON_COUNT] = {};

    FOREACH_ARRAY (failures, page->metrics->failures, page->metrics->failure_count)
        if (is_among(failures->uid, page->uid))
            counts[failures->code] += failures->count;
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
        if (is_among(tally->uid, uid) && strcmp(tally->program, label) == 0)
            for (Count count = 0; count < COUNTS; count++)
                program->counts[count] += tally->counts[count];
    TAILQ_FOREACH (account, &metrics->accounts, link)
        if ((tally = account->tally) && is_among(tally->uid, uid) &&
            strcmp(tally->program, label) == 0) {
            program->recording += !account->closed && !metrics->stopped;
            program->fps = fmax(program->fps, account_fps(account));
        }
}

/* Every label has its series from the start, so that rate() sees their first steps too. */
cJSON *metrics_describe(const Metrics *metrics, uid_t uid) {
    const Rules *rules = &metrics->services->config->metrics_programs;
    _cleanup_(freep) Program *programs = calloc(rules->count + 1, sizeof(*programs));
    _cleanup_(cJSON_Deletep) cJSON *all = cJSON_CreateArray();
    Page page = {metrics, uid};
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
        for (size_t i = 0; i < (family->by_program ? count : 1); i++) {
            page.program = family->by_program ? &programs[i] : NULL;
            family->add(&page);
        }
    }
    return page.out_of_memory ? NULL : TAKE(all);
}
