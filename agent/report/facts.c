/* SPDX-License-Identifier: MIT */
#include "agent/report/facts.h"

#include <inttypes.h>
#include <string.h>

#include "agent/analysis/setup.h"
#include "agent/report/causes.h"
#include "agent/report/collections.h"
#include "agent/report/figures.h"
#include "agent/report/machine.h"
#include "agent/report/screens.h"
#include "daemon/common/clock.h"

#define PAUSES_SHOWN 10
#define MARKS_SHOWN 20
#define ANNOTATIONS_SHOWN 10

static void list_origin(const Origin *origin, FactHandler *handler, void *data) {
    char text[LAUNCHERS_MAX * (LAUNCHER_NAME_SIZE + 3)], *end = text;

    FORMAT(text, "%" PRId64, origin->steam_app_id);
    if (origin->steam_app_id)
        handler(data, "Steam app", text);
    if (origin->flatpak_id[0])
        handler(data, "Flatpak", origin->flatpak_id);
    for (int i = 0; i < LAUNCHERS_MAX && origin->launchers[i][0]; i++)
        end = stpcpy(stpcpy(end, i ? " > " : ""), origin->launchers[i]);
    if (end > text)
        handler(data, "Started by", text);
    if (variables_words(text, &origin->variables)[0])
        handler(data, "Variables", text);
}

void words_for_exit(char out[EXIT_WORDS_SIZE], const ProgramExit *exit) {
    const char *name = exit->signal < NSIG ? sigabbrev_np((int)exit->signal) : NULL;
    const char *verb = exit->signal == SIGKILL ? "was killed by"
                       : exit_is_crash(exit)   ? "crashed with"
                                               : "was ended by";

    if (!exit->time_ns)
        out[0] = '\0';
    else if (!exit->signal)
        snprintf(out, EXIT_WORDS_SIZE, "exited with status %" PRId64, exit->status);
    else if (name)
        snprintf(out, EXIT_WORDS_SIZE, "%s signal %" PRId64 " (SIG%s)", verb, exit->signal, name);
    else
        snprintf(out, EXIT_WORDS_SIZE, "%s signal %" PRId64, verb, exit->signal);
}

void facts_list_recording(const Summary *summary, FactHandler *handler, void *data) {
    const CaptureHead *head = &summary->capture->head;
    char time[TEXT_TIME_SIZE], text[512];

    if (head->label[0])
        handler(data, "Name", head->label);
    list_origin(&head->info.origin, handler, data);
    FOREACH_ARRAY (runtime, summary->capture->runtimes.list, summary->capture->runtimes.count) {
        FORMAT(text, "%s%s%s", runtime->name, runtime->version[0] ? " " : "", runtime->version);
        handler(data, "Runtime", text);
    }
    text_from_time(time, head->info.start_unix_ns);
    FORMAT(text, "%.10s %.8s, for %.1f s%s (%s)", time, time + 11, summary->duration_s,
           head->recording ? " so far" : "", via_name(head->info.via));
    handler(data, "Recorded", text);
    words_for_exit(stpcpy(text, "it "), &head->exit);
    if (head->exit.time_ns)
        handler(data, "End", text);
    FORMAT(text,
           "it drew nothing for %.1f s between two windows, which counts in neither's frame times",
           summary->longest_blank_s);
    if (summary->longest_blank_s * 1000 >= FREEZE_MS)
        handler(data, "Blank", text);
    FORMAT(text, "from %.3f s to %.3f s", summary->from_s, summary->from_s + summary->duration_s);
    if (head->part.end_ns)
        handler(data, "Part", text);
    FORMAT(text, "after %.3f s only: lows, percentiles, stutters and hot spots are of that time",
           summary->detail_from_s);
    if (capture_has_minutes(summary->capture))
        handler(data, "Detail", text);
    collections_list_fact(summary, handler, data);
}

void facts_list(const Summary *summary, FactHandler *handler, void *data) {
    const Machine *machine = &summary->capture->head.info.machine;
    char text[512] = "";
    Setup setup;

    facts_list_recording(summary, handler, data);

    /* An imported log tells little or nothing about the machine. */
    if (machine->linux_release[0])
        FORMAT(text, "Linux %s", machine->linux_release);
    if (machine->cpus)
        text_list_add(text, sizeof(text), "%" PRId64 " CPUs", machine->cpus);
    if (machine->cpus || machine->gpus[0])
        text_list_add(text, sizeof(text), "%s", machine->gpus[0] ? machine->gpus : "no GPU found");
    handler(data, "Machine", text[0] ? text : "not known");
    setup_describe(&setup, summary);
    for (Aspect aspect = 0; aspect < ASPECTS_WITH_FILES; aspect++)
        if (setup.texts[aspect][0])
            handler(data, aspect_infos[aspect].title, setup.texts[aspect]);
    if (translators_words(text, &summary->capture->translators)[0])
        handler(data, aspect_infos[ASPECT_TRANSLATORS].title, text);
    figure_tell(RUN_CPU, summary->cpu_percent, NULL, handler, data);
    figure_tell(RUN_MEMORY, summary->peak_memory_mb, NULL, handler, data);
    gpus_list_facts(&summary->capture->gpus, handler, data);
    screens_list_facts(summary, handler, data);
}

void words_for_series(char out[SERIES_WORDS_SIZE], const Series *series) {
    if (series->domain)
        snprintf(out, SERIES_WORDS_SIZE, "Frame domain %s", series->domain);
    else
        snprintf(out, SERIES_WORDS_SIZE, "Surface %" PRId64 ": %s", series->id, series->api);
    if (series->width && series->height)
        text_list_add(out, SERIES_WORDS_SIZE, "%" PRId64 "x%" PRId64, series->width,
                      series->height);
    if (series->mode_variable && series->mode[0])
        text_list_add(out, SERIES_WORDS_SIZE, "%s (set by %s)", series->mode,
                      series->mode_variable);
    else if (series->mode_variable)
        text_list_add(out, SERIES_WORDS_SIZE, "present mode not known (%s may have changed it)",
                      series->mode_variable);
    else if (series->mode[0])
        text_list_add(out, SERIES_WORDS_SIZE, "%s", series->mode);
}

const char *words_for_gap(const Gap *gap) {
    static const struct {
        const char *kind, *words;
    } kinds[] = {
        {GAP_LOST, "events were lost"},
        {GAP_STOPPED, "the program was stopped"},
        {GAP_SUSPENDED, "the machine was suspended"},
        {GAP_PAUSED, "the program had paused ITT"},
        {GAP_UNLOGGED, "the log has no frame times"},
        {GAP_UNWATCHED, "its probes were removed or may have been, so frames may be missing"},
    };

    FOREACH_ARRAY (kind, kinds, COUNT_OF(kinds))
        if (strcmp(kind->kind, gap->kind) == 0)
            return kind->words;
    return gap->kind;
}

/* Pauses and gaps are merged in the order of their starts. */
static void tell_pauses(const Summary *summary, size_t shown, FactHandler *handler, void *data) {
    const Capture *capture = summary->capture;
    const Groups *groups = &summary->groups;
    size_t gap = 0, hitch = 0;

    while (shown--) {
        char when[64], what[SENTENCE_SIZE];

        while (hitch < groups->hitch_count && hitch_is_stutter(groups->hitches[hitch]))
            hitch++;

        const Hitch *pause = hitch < groups->hitch_count ? groups->hitches[hitch] : NULL;
        bool is_gap = !pause || (gap < capture->gap_count &&
                                 capture->gaps[gap].start_ns < pause->span.start_ns);
        Span span =
            is_gap ? (Span){capture->gaps[gap].start_ns, capture->gaps[gap].end_ns} : pause->span;

        FORMAT(when, "At %.3f s, for %.3f s", seconds_into(capture, span.start_ns),
               (double)(span.end_ns - span.start_ns) / NS_PER_S);
        if (!is_gap)
            words_for_pause(what, capture, groups->hitches[hitch++]);
        handler(data, when, is_gap ? words_for_gap(&capture->gaps[gap++]) : what);
    }
}

static void tell_marks(const Summary *summary, size_t shown, FactHandler *handler, void *data) {
    char when[64];

    FOREACH_ARRAY (mark, summary->capture->marks, shown) {
        FORMAT(when, "At %.3f s", seconds_into(summary->capture, mark->time_ns));
        handler(data, when, mark->text);
    }
}

void annotations_name(char out[ANNOTATION_WORDS_SIZE], const char *domain, const char *name) {
    snprintf(out, ANNOTATION_WORDS_SIZE, domain[0] ? "%s (%s)" : "%s", name[0] ? name : "[unnamed]",
             domain);
}

static void tell_tasks(const Summary *summary, size_t shown, FactHandler *handler, void *data) {
    char name[ANNOTATION_WORDS_SIZE], text[128];

    FOREACH_ARRAY (kind, summary->capture->annotations.ranking, shown) {
        annotations_name(name, (*kind)->domain, (*kind)->name);
        FORMAT(text, "%" PRId64 " in %.2f ms, the longest %.2f ms", (*kind)->count,
               (double)(*kind)->total_ns / NS_PER_MS, (double)(*kind)->max_ns / NS_PER_MS);
        handler(data, name, text);
    }
}

static void tell_counters(const Summary *summary, size_t shown, FactHandler *handler, void *data) {
    char name[ANNOTATION_WORDS_SIZE], text[128];

    FOREACH_ARRAY (gauge, summary->capture->annotations.gauges, shown) {
        annotations_name(name, gauge->domain, gauge->name);
        FORMAT(text, "from %.10g to %.10g, and %.10g at last", gauge->min, gauge->max, gauge->last);
        handler(data, name, text);
    }
}

FactList fact_list(const Summary *summary, FactListKind kind) {
    const Capture *capture = summary->capture;
    size_t pauses = summary->groups.hitch_count - summary->groups.stutter_count;
    FactList lists[] = {
        [LIST_PAUSES] = {"Pauses and gaps, which are left out of the figures", "pauses and gaps",
                         pauses + capture->gap_count, PAUSES_SHOWN, tell_pauses},
        [LIST_MARKS] = {"Marks", "marks", capture->mark_count, MARKS_SHOWN, tell_marks},
        [LIST_TASKS] = {"Tasks", "kinds of task", capture->annotations.kind_count,
                        ANNOTATIONS_SHOWN, tell_tasks},
        [LIST_COUNTERS] = {"Counters", "counters", capture->annotations.gauge_count,
                           ANNOTATIONS_SHOWN, tell_counters},
        [LIST_MACHINE] = machine_fact_list(summary),
    };

    lists[kind].shown = MIN(lists[kind].shown, lists[kind].count);
    return lists[kind];
}

const char *words_for_start(char out[TEXT_TIME_SIZE], int64_t unix_ns) {
    char time[TEXT_TIME_SIZE];

    text_from_time(time, unix_ns);
    snprintf(out, TEXT_TIME_SIZE, "%.10s %.5s", time, time + 11);
    return out;
}
