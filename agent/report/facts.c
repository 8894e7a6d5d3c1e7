/* SPDX-License-Identifier: MIT */
#include "agent/report/facts.h"

#include <inttypes.h>
#include <string.h>

#include "agent/analysis/setup.h"
#include "agent/report/causes.h"
#include "agent/report/figures.h"
#include "daemon/common/clock.h"

/* The JSON has them all. */
#define PAUSES_SHOWN 10
#define MOMENTS_SHOWN 20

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
    if (summary->capture->java_version[0])
        handler(data, "Java", summary->capture->java_version);
    text_from_time(time, head->info.start_unix_ns);
    FORMAT(text, "%.10s %.8s, for %.1f s%s (%s)", time, time + 11, summary->duration_s,
           head->recording ? " so far" : "", via_name(head->info.via));
    handler(data, "Recorded", text);
    words_for_exit(stpcpy(text, "it "), &head->exit);
    if (head->exit.time_ns)
        handler(data, "End", text);
    FORMAT(text, "it drew nothing for %.1f s between two windows, which is no frame of either",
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
}

void facts_list(const Summary *summary, FactHandler *handler, void *data) {
    const Machine *machine = &summary->capture->head.info.machine;
    char text[512] = "";
    Setup setup;

    facts_list_recording(summary, handler, data);

    /* A log that was imported tells little of the machine, or nothing. */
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
    figure_tell(RUN_CPU, summary->cpu_percent, NULL, handler, data);
    figure_tell(RUN_MEMORY, summary->peak_memory_mb, NULL, handler, data);
    gpus_list_facts(&summary->capture->gpus, handler, data);
}

void words_for_series(char out[SERIES_WORDS_SIZE], const Series *series) {
    if (series->domain)
        snprintf(out, SERIES_WORDS_SIZE, "Frame domain %s", series->domain);
    else
        snprintf(out, SERIES_WORDS_SIZE, "Surface %" PRId64 ": %s", series->id, series->api);
    if (series->width && series->height)
        text_list_add(out, SERIES_WORDS_SIZE, "%" PRId64 "x%" PRId64, series->width,
                      series->height);
    if (series->mode[0])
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
        {GAP_UNWATCHED, "its probes were out or at risk, so frames may be missing"},
    };

    FOREACH_ARRAY (kind, kinds, COUNT_OF(kinds))
        if (strcmp(kind->kind, gap->kind) == 0)
            return kind->words;
    return gap->kind;
}

size_t facts_list_pauses(const Summary *summary, FactHandler *handler, void *data) {
    const Capture *capture = summary->capture;
    const Groups *groups = &summary->groups;
    size_t count = capture->gap_count + groups->hitch_count - groups->stutter_count, gap = 0,
           hitch = 0;

    for (size_t shown = 0; shown < MIN(count, PAUSES_SHOWN); shown++) {
        char when[64], what[SENTENCE_SIZE];

        while (hitch < groups->hitch_count && hitch_is_stutter(groups->hitches[hitch]))
            hitch++;

        const Hitch *pause = hitch < groups->hitch_count ? groups->hitches[hitch] : NULL;
        bool is_gap = !pause || (gap < capture->gap_count &&
                                 capture->gaps[gap].start_ns < pause->span.start_ns);
        Span span =
            is_gap ? (Span){capture->gaps[gap].start_ns, capture->gaps[gap].end_ns} : pause->span;

        FORMAT(when, "At %.3f s, for %.3f s",
               (double)(span.start_ns - capture->head.info.start_ns) / NS_PER_S,
               (double)(span.end_ns - span.start_ns) / NS_PER_S);
        if (!is_gap)
            words_for_pause(what, capture, groups->hitches[hitch++]);
        handler(data, when, is_gap ? words_for_gap(&capture->gaps[gap++]) : what);
    }
    return count - MIN(count, PAUSES_SHOWN);
}

size_t facts_list_moments(const Summary *summary, FactHandler *handler, void *data) {
    const Capture *capture = summary->capture;
    size_t shown = MIN(capture->moment_count, MOMENTS_SHOWN);

    FOREACH_ARRAY (moment, capture->moments, shown) {
        char when[64];

        FORMAT(when, "At %.3f s",
               (double)(moment->time_ns - capture->head.info.start_ns) / NS_PER_S);
        handler(data, when, moment->text);
    }
    return capture->moment_count - shown;
}

const char *words_for_start(char out[TEXT_TIME_SIZE], int64_t unix_ns) {
    char time[TEXT_TIME_SIZE];

    text_from_time(time, unix_ns);
    snprintf(out, TEXT_TIME_SIZE, "%.10s %.5s", time, time + 11);
    return out;
}
