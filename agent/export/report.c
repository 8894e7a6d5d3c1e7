/* SPDX-License-Identifier: MIT */
#include "agent/export/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/text.h"

#define BAR_COLUMNS 40

/* The JSON has them all. */
#define SURFACES_SHOWN 8
#define GAPS_SHOWN 10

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

void report_list_facts(const Summary *summary, FactHandler *handler, void *data) {
    const CaptureHead *head = &summary->capture->head;
    const Machine *machine = &head->info.machine;
    char time[TEXT_TIME_SIZE], text[512];

    list_origin(&head->info.origin, handler, data);
    text_from_time(time, head->info.start_unix_ns);
    FORMAT(text, "%.10s %.8s, for %.1f s%s (%s)", time, time + 11, summary->duration_s,
           head->recording ? " so far" : "", via_name(head->info.via));
    handler(data, "Recorded", text);
    FORMAT(text, "Linux %s, %" PRId64 " CPUs, %s", machine->kernel, machine->cpus,
           machine->gpus[0] ? machine->gpus : "no GPU found");
    handler(data, "Machine", text);
    FORMAT(text, "%.0f%% of one core", summary->cpu_percent);
    if (!isnan(summary->cpu_percent))
        handler(data, "CPU", text);
    FORMAT(text, "%.0f MiB at most", summary->peak_memory_mb);
    if (!isnan(summary->peak_memory_mb))
        handler(data, "Memory", text);
}

static void write_fact(void *out, const char *label, const char *text) {
    fprintf(out, "  %-11s %s\n", label, text);
}

void report_surface_words(char out[REPORT_WORDS_SIZE], const Series *series) {
    snprintf(out, REPORT_WORDS_SIZE, "%s", series->api);
    if (series->width && series->height)
        text_list_add(out, REPORT_WORDS_SIZE, "%" PRId64 "x%" PRId64, series->width,
                      series->height);
    if (series->mode[0])
        text_list_add(out, REPORT_WORDS_SIZE, "%s", series->mode);
}

static void write_rate(const char *label, double fps, const char *otherwise, FILE *out) {
    if (isnan(fps))
        fprintf(out, "  %-11s %s\n", label, otherwise);
    else
        fprintf(out, "  %-11s %.1f fps\n", label, fps);
}

static void write_histogram(const FrameStats *stats, FILE *out) {
    int decimals = stats->bins[0].to_ms < 0.1 ? 3 : 2;
    size_t most = 1;

    FOREACH_ARRAY (bin, stats->bins, stats->bin_count)
        most = MAX(most, bin->frames);

    FOREACH_ARRAY (bin, stats->bins, stats->bin_count) {
        fprintf(out, "  %8.*f to %8.*f ms %8zu%s", decimals, bin->from_ms, decimals, bin->to_ms,
                bin->frames, bin->frames ? " " : "");
        for (size_t i = howmany(bin->frames * BAR_COLUMNS, most); i > 0; i--)
            fputs("█", out);
        fputc('\n', out);
    }
}

static void write_surface(const Series *series, const FrameStats *stats, FILE *out) {
    char words[REPORT_WORDS_SIZE];

    report_surface_words(words, series);
    fprintf(out, "\nSurface %" PRId64 ": %s\n  Frames      %zu\n", series->id, words,
            series->count);

    if (stats->timed == 0) {
        fprintf(out, "  Frame time  none: it takes two presents in a row\n");
        return;
    }
    write_rate("Average", stats->average_fps, "too fast to tell", out);
    write_rate("1% low", stats->low_1_fps, "takes over 100 frames", out);
    write_rate("0.1% low", stats->low_01_fps, "takes over 1000 frames", out);
    fprintf(out, "  Frame time  average %.2f, p50 %.2f, p95 %.2f, p99 %.2f, maximum %.2f ms\n",
            stats->average_ms, stats->p50_ms, stats->p95_ms, stats->p99_ms, stats->max_ms);
    write_histogram(stats, out);
}

const char *report_gap_words(const Gap *gap) {
    static const struct {
        const char *kind, *words;
    } kinds[] = {
        {GAP_LOST, "events were lost"},
        {GAP_STOPPED, "the program was stopped"},
        {GAP_SUSPENDED, "the machine was suspended"},
        {GAP_UNWATCHED, "the probes moved to another thread, so frames may be missing"},
    };

    FOREACH_ARRAY (kind, kinds, COUNT_OF(kinds))
        if (strcmp(kind->kind, gap->kind) == 0)
            return kind->words;
    return gap->kind;
}

static void write_gaps(const Capture *capture, FILE *out) {
    if (capture->gap_count)
        fprintf(out, "\nPauses and gaps, which count as no frame time\n");

    FOREACH_ARRAY (gap, capture->gaps, MIN(capture->gap_count, GAPS_SHOWN)) {
        fprintf(out, "  at %.3f s, for %.3f s: %s\n",
                (double)(gap->start_ns - capture->head.info.start_ns) / NS_PER_S,
                (double)(gap->end_ns - gap->start_ns) / NS_PER_S, report_gap_words(gap));
    }
    if (capture->gap_count > GAPS_SHOWN)
        fprintf(out, "  and %zu more, which --json lists\n", capture->gap_count - GAPS_SHOWN);
}

void report_write(const Summary *summary, FILE *out) {
    const CaptureInfo *info = &summary->capture->head.info;

    fprintf(out, "%s (pid %d), capture %s\n", info->name, info->pid, info->id);
    report_list_facts(summary, write_fact, out);

    FOREACH_ARRAY (surface, summary->surfaces, MIN(summary->surface_count, SURFACES_SHOWN))
        write_surface(surface->series, &surface->stats, out);
    if (summary->surface_count > SURFACES_SHOWN)
        fprintf(out, "\nAnd %zu surfaces with fewer frames, which --json lists.\n",
                summary->surface_count - SURFACES_SHOWN);

    write_gaps(summary->capture, out);

    FOREACH_ARRAY (note, summary->notes, summary->note_count)
        fprintf(out, "\n%s [%s]\n  Fix: %s\n", note->message, reason_info(note->code)->name,
                reason_info(note->code)->fix);
}
