/* SPDX-License-Identifier: MIT */
#include "agent/report/figures.h"

#include <math.h>

#include "daemon/common/text.h"

/* A figure that at least this share of the frames have is taken to speak for all. */
#define WHOLE_PART_MIN 0.9

const char *words_for_value(char out[FIGURE_TEXT_SIZE], const RunFigureInfo *info, double value) {
    bool has_space = info->unit[0] && info->unit[0] != '%';

    snprintf(out, FIGURE_TEXT_SIZE, isnan(value) ? "-" : "%.*f%s%s", info->decimals, value,
             has_space ? " " : "", info->unit);
    return out;
}

/* Says why none of a surface's frames can give a figure, or returns NULL if some can. */
static const char *why_no_frame_times(const SurfaceSummary *surface) {
    if (surface->stats.timed)
        return surface->stats.p50_ms > 0 ? NULL : "the frames are too short to time";
    if (surface->series->folded.measured)
        return "the frames are folded into totals";
    if (surface->series->domain)
        return "every frame overlaps a gap";
    return surface->hitches.count ? "every frame is part of a pause"
                                  : "not enough frames (needs 2)";
}

static FigureWords describe(RunFigureInfo info, double value, const SurfaceSummary *surface) {
    FigureWords words = {info};
    bool is_of_frames = words.info.subject == OF_FRAMES || words.info.subject == OF_RATE;

    words_for_value(words.value, &words.info, value);
    if (isnan(value)) {
        const char *why = is_of_frames ? why_no_frame_times(surface) : NULL;

        words.remark = why ?: words.info.absence ?: "no frame is left";
    } else {
        FORMAT(words.number, "%.*f", words.info.decimals, value);
        words.remark = words.info.detail ?: "";
    }
    return words;
}

void figure_tell(RunFigure figure, double value, const SurfaceSummary *surface,
                 FactHandler *handler, void *data) {
    FigureWords words = describe(run_figure_info(figure), value, surface);
    char text[2 * FIGURE_TEXT_SIZE];

    FORMAT(text, words.remark[0] ? "%s (%s)" : "%s", words.value, words.remark);
    handler(data, words.info.title, words.number[0] ? text : words.remark);
}

void figures_list(FigureList *list, const Summary *summary, const SurfaceSummary *surface,
                  Prominence least) {
    const bool applies[] = {
        [OF_PROCESS] = true,
        [OF_FRAMES] = surface,
        [OF_RATE] = surface && !surface->series->domain,
        [OF_KERNELS] = summary->capture->head.launches,
    };
    double figures[RUN_FIGURES];

    run_figures_compute(figures, summary, surface);
    list->count = 0;
    for (RunFigure figure = 0; figure < RUN_FIGURES; figure++) {
        RunFigureInfo info = run_figure_info(figure);
        /* A frame domain's average frame time takes the place of an average rate. */
        bool stands_in = figure == RUN_AVERAGE_MS && !applies[OF_RATE];

        if (!applies[info.subject] || (info.prominence < least && !stands_in))
            continue;

        /* A tile has room for about four digits. */
        if (info.decimals)
            info.decimals = figures[figure] < 10 ? 2 : figures[figure] < 1000;

        FigureWords *words = &list->items[list->count++];
        *words = describe(info, figures[figure], surface);
        if (figure == RUN_KERNEL_MS && words->number[0])
            words->remark =
                summary->compute.all_kernels.timing == TIMING_DEVICE ? "on the device" : "at most";
    }
}

const char *figures_list_without_freezes(FigureList *list, char title[FIGURE_TEXT_SIZE],
                                         const SurfaceSummary *surface) {
    double figures[RUN_FIGURES];

    if (!surface->freezes)
        return NULL;

    run_figures_of_rates(figures, &surface->without_freezes);
    list->count = 0;
    for (RunFigure figure = 0; figure < RUN_FIGURES; figure++)
        if (run_figure_info(figure).subject == OF_RATE &&
            run_figure_info(figure).prominence == SHOWN_EVERYWHERE)
            list->items[list->count++] =
                describe(run_figure_info(figure), figures[figure], surface);

    snprintf(title, FIGURE_TEXT_SIZE, "Without %zu freeze%s of %.1f s%s", surface->freezes,
             PLURAL(surface->freezes), surface->frozen_ms / 1000,
             surface->freezes > 1 ? " in all" : "");
    return title;
}

/* The figures that are absent for one reason share a line. */
static void tell_absent(const SurfaceSummary *surface, FactHandler *handler, void *data) {
    const char *const *whys = surface->why_absent;
    bool is_told[FRAME_FIGURE_COUNT] = {};

    FOREACH_FRAME_FIGURE (figure) {
        char titles[FRAME_FIGURE_COUNT * FIGURE_TITLE_SIZE] = "",
                                         text[sizeof(titles) + REASON_MESSAGE_SIZE];

        /* Nobody expects a frame domain to have the figures of a present call. */
        if (!whys[figure] || is_told[figure] ||
            (surface->series->domain && !frame_figure_infos[figure].derive))
            continue;
        for (FrameFigure other = figure; other < FRAME_FIGURE_COUNT; other++)
            if (whys[other] && strcmp(whys[other], whys[figure]) == 0) {
                text_list_add(titles, sizeof(titles), "%s", frame_figure_infos[other].title);
                is_told[other] = true;
            }
        FORMAT(text, "%s: %s", titles, whys[figure]);
        handler(data, "Unknown", text);
    }
}

/* Says which statistics cover only a part of the frames that could have them. */
static void tell_partial(const SurfaceSummary *surface, FactHandler *handler, void *data) {
    size_t all = surface->measured[FRAME_FIGURE_FRAME_TIME];
    char text[FRAME_FIGURE_COUNT * FIGURE_TEXT_SIZE] = "";

    FOREACH_FRAME_FIGURE (figure) {
        size_t count = surface->measured[figure];
        size_t dropped = figure == FRAME_FIGURE_DISPLAYED ? surface->displayed.dropped : 0;

        if (count && !frame_figure_infos[figure].reveals_keys &&
            (double)(count + dropped) < WHOLE_PART_MIN * (double)all)
            text_list_add(text, sizeof(text), "%s covers %zu of %zu frames",
                          frame_figure_infos[figure].title, count, all);
    }
    if (text[0])
        handler(data, "Partial", text);
}

void figures_tell_the_rest(const SurfaceSummary *surface, FactHandler *handler, void *data) {
    const Displayed *displayed = &surface->displayed;
    size_t presses = surface->measured[FRAME_FIGURE_LATENCY];
    char text[2 * FIGURE_TEXT_SIZE];

    if (displayed->frames || displayed->dropped) {
        FORMAT(text, "%zu frame%s, %zu dropped", displayed->frames, PLURAL(displayed->frames),
               displayed->dropped);
        if (!isnan(displayed->average_fps))
            text_list_add(text, sizeof(text), "%.1f fps", displayed->average_fps);
        handler(data, "Displayed", text);
    }
    if (presses) {
        FORMAT(text, "%zu frame%s followed a key press", presses, PLURAL(presses));
        handler(data, "Input", text);
    }
    if (frame_stats_have_average(&surface->stats)) {
        tell_partial(surface, handler, data);
        tell_absent(surface, handler, data);
        FORMAT(text, "Present mode: %s", surface->why_no_mode ?: "");
        if (surface->why_no_mode)
            handler(data, "Unknown", text);
    } else {
        FORMAT(text, "not measured: %s", why_no_frame_times(surface));
        handler(data, frame_figure_infos[FRAME_FIGURE_FRAME_TIME].title, text);
    }
}

void figures_tell_statistics(const SurfaceSummary *surface, FactHandler *handler, void *data) {
    FOREACH_FRAME_FIGURE (figure) {
        const FrameFigureInfo *info = &frame_figure_infos[figure];
        char values[STATISTICS * FIGURE_TEXT_SIZE] = "", text[sizeof(values) + FIGURE_TEXT_SIZE];

        for (Statistic i = 0; i < STATISTICS; i++)
            if (!isnan(surface->statistics[figure][i]))
                text_list_add(values, sizeof(values), "%s %.2f", statistic_infos[i].word,
                              surface->statistics[figure][i]);
        FORMAT(text, "%s %s", values, info->unit);
        if (values[0])
            handler(data, info->title, text);
    }
    figures_tell_the_rest(surface, handler, data);
}
