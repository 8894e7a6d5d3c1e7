/* SPDX-License-Identifier: MIT */
#include "agent/report/causes.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "agent/analysis/stack.h"
#include "agent/capture/rivals.h"
#include "daemon/common/text.h"

/* A sentence leaves out the causes with less than this share of a delay. */
#define SHARE_TOLD_MIN 0.1

/* A sum of stutters is told with a second cause if that has this share of it. */
#define SECOND_CAUSE_SHARE_MIN 0.25

static const struct {
    const char *title, *verb, *noun;
} causes[CAUSE_COUNT] = {
    [CAUSE_UNKNOWN] = {"An unknown cause", "waited in the kernel", "not explained"},
    [CAUSE_CPU] = {"CPU work", "was running", "CPU work"},
    [CAUSE_LOCK] = {"Waiting for a lock", "waited for a lock", "waiting for a lock"},
    [CAUSE_SLEEP] = {"Sleeping", "slept", "sleeping"},
    [CAUSE_IO] = {"Reading or writing", "was reading or writing", "reading or writing"},
    [CAUSE_SCHEDULING] = {"Waiting for a CPU", "was ready to run but had no CPU",
                          "waiting for a CPU"},
    [CAUSE_COMPILE] = {"Shader compilation", "had the driver compile shaders", "compiling shaders"},
    [CAUSE_PRESENT] = {"Waiting for the GPU or the display", "waited for the GPU or the display",
                       "waiting for the GPU or the display"},
    [CAUSE_GC] = {"Garbage collection", "was held up by a garbage collection",
                  "garbage collection"},
};

static const char *const doubts[] = {
    [DOUBT_UNSEEN] = "in a function that was not seen",
    [DOUBT_INFERRED] = "to judge by what it waits for in other frames",
    [DOUBT_SPREAD] = "spread over several functions",
};

void say(char out[SENTENCE_SIZE], const char *format, ...) {
    char text[SENTENCE_SIZE];
    size_t used = strlen(out);
    va_list arguments;

    va_start(arguments, format);
    if (vsnprintf(text, sizeof(text), format, arguments) < (int)(SENTENCE_SIZE - used))
        memcpy(out + used, text, strlen(text) + 1);
    va_end(arguments);
}

void words_for_call(char out[SENTENCE_SIZE], const CaptureEvidence *evidence,
                    const StackCall *call) {
    snprintf(out, SENTENCE_SIZE, "%s", evidence->functions[call->function].name);
    if (call->file)
        say(out, " (%s:%u)", call->file, call->line);
}

/* Unnamed threads all have the program's name, so a name that occurs twice gets the thread's id. */
static void say_thread(char out[SENTENCE_SIZE], const CaptureEvidence *evidence, const Chain *chain,
                       uint32_t tid) {
    const char *name = evidence_thread_name(evidence, tid);
    bool shared = !name[0];

    FOREACH_ARRAY (link, chain->links, chain->length)
        shared |= link->tid != tid && strcmp(evidence_thread_name(evidence, link->tid), name) == 0;
    say(out, "thread%s%s", name[0] ? " " : "", name);
    if (shared)
        say(out, " (%u)", tid);
}

static const char *verb_of(const ChainLink *link, bool is_end) {
    if (link->spins)
        return is_end && link->cause == CAUSE_PRESENT ? "spun, waiting for the GPU or the display,"
                                                      : "spun";
    return is_end ? causes[link->cause].verb : "waited";
}

static void say_chain(char out[SENTENCE_SIZE], const CaptureEvidence *evidence,
                      const Chain *chain) {
    FOREACH_ARRAY (link, chain->links, chain->length) {
        const StackCall *call = stack_named_call(evidence, link->stack);
        bool is_end = link == chain_end(chain);
        bool works = link->cause == CAUSE_CPU && !link->spins;
        char place[SENTENCE_SIZE];

        say_thread(out, evidence, chain, link->tid);
        say(out, "%s %s", link == chain->links ? "" : ", which", verb_of(link, is_end));
        if (link->stack) {
            words_for_call(place, evidence, call);
            say(out, works ? " %s" : " in %s",
                is_end ? place : evidence->functions[call->function].name);
        }
        if (works && stack_in_graphics(evidence, link->stack))
            say(out, ", inside the graphics driver");
        if (!is_end)
            say(out, " for ");
    }
}

void say_rival(char out[SENTENCE_SIZE], const Capture *capture, const char *rival) {
    if (rival_is_own_thread(&capture->evidence, rival))
        say(out, " while its thread %s ran", rival);
    else
        say(out, " while %s ran",
            !rival[0]                        ? "another user's process or the kernel"
            : text_matches("gfxmon*", rival) ? "gfxmon itself"
                                             : rival);
}

void say_second_cause(char out[SENTENCE_SIZE], Cause first, const double shares_ms[CAUSE_COUNT],
                      double lost_ms) {
    Cause ranked[CAUSE_COUNT];
    size_t count = shares_rank(shares_ms, lost_ms * SECOND_CAUSE_SHARE_MIN, ranked);

    FOREACH_ARRAY (cause, ranked, count)
        if (*cause && *cause != first) {
            say(out, ", of which %.0f%% was %s", 100 * shares_ms[*cause] / lost_ms,
                causes[*cause].noun);
            return;
        }
}

static void say_rival_for(char out[SENTENCE_SIZE], const Capture *capture, const Blame *blame,
                          Cause cause) {
    if (cause == CAUSE_SCHEDULING && blame->rival) {
        say(out, ",");
        say_rival(out, capture, blame->rival);
        say(out, " in its place");
    }
}

static void say_other_shares(char out[SENTENCE_SIZE], const Capture *capture, const Blame *blame) {
    Cause others[CAUSE_COUNT];
    size_t count = shares_rank(blame->shares, SHARE_TOLD_MIN, others);

    FOREACH_ARRAY (cause, others, count)
        if (*cause != chain_end(&blame->chain)->cause) {
            say(out, "; %.0f%% was %s", 100 * blame->shares[*cause], causes[*cause].noun);
            say_rival_for(out, capture, blame, *cause);
        }
}

static void say_blame(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *hitch) {
    const Blame *blame = &hitch->blame;
    const ChainLink *culprit = hitch_culprit(hitch);

    if (!hitch_is_explained(hitch)) {
        say(out, "too little of it was seen to tell why");
        say_other_shares(out, capture, blame);
        return;
    }

    say_chain(out, &capture->evidence, &blame->chain);
    say_rival_for(out, capture, blame, culprit->cause);
    if (blame->doubt && culprit->cause != CAUSE_SCHEDULING)
        say(out, ", %s", doubts[blame->doubt]);
    say(out, "; that was %.0f%% of the delay", 100 * hitch_share(hitch));
    if (culprit->stack && blame->seen_ms &&
        (hitch->frame_count > 1 || blame->seen_ms < hitch->lost_ms / 2))
        say(out, ", going by the %.0f ms that were seen", blame->seen_ms);
    say_other_shares(out, capture, blame);
}

void words_for_hitch(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *hitch) {
    if (hitch->frame_count > 1)
        snprintf(out, SENTENCE_SIZE, "Frames %zu to %zu", hitch_number(hitch),
                 hitch_number(hitch) + hitch->frame_count - 1);
    else
        snprintf(out, SENTENCE_SIZE, "Frame %zu", hitch_number(hitch));
    if (hitch->series->domain)
        say(out, " of %s", hitch->series->domain);
    else if (capture->series_count > 1)
        say(out, " of surface %lld", (long long)hitch->series->id);
    say(out, " took %.0f ms: ", hitch->duration_ms);
    if (hitch->frame_count > 1)
        say(out, "in the longest, ");
    say_blame(out, capture, hitch);
}

void words_for_hang(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *hang) {
    snprintf(out, SENTENCE_SIZE, "After frame %zu it %s for %.1f s: ", hitch_number(hang) - 1,
             capture->head.recording ? "has drawn nothing" : "drew nothing",
             hang->duration_ms / 1000);
    say_blame(out, capture, hang);
}

void words_for_cause_in(char out[SENTENCE_SIZE], const Capture *capture, Cause cause,
                        FunctionId function) {
    snprintf(out, SENTENCE_SIZE, "%s",
             function && !cause ? "Waiting for the kernel" : causes[cause].title);
    if (function)
        say(out, " in %s", capture->evidence.functions[function].name);
}

void words_for_cause(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *hitch) {
    words_for_cause_in(out, capture, hitch_culprit(hitch)->cause, hitch->blame.function);
}

void words_for_pause(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *pause) {
    char cause[SENTENCE_SIZE];

    words_for_cause(cause, capture, pause);
    snprintf(out, SENTENCE_SIZE, "the program was %s",
             pause->fate == FRAME_STARTUP  ? "starting up"
             : pause->fate == FRAME_HIDDEN ? "idle, as its window was hidden"
                                           : "idle, waiting for input");
    if (pause->fate == FRAME_STARTUP && hitch_culprit(pause)->stack)
        say(out, " (%s)", cause);
}

void words_for_function(char out[SENTENCE_SIZE], const char *name, const char *module) {
    snprintf(out, SENTENCE_SIZE, "%s", name);
    if (module && module[0] && !(module[0] == '[' && name[0] == '[') &&
        (strncmp(name, module, strlen(module)) != 0 || name[strlen(module)] != '+'))
        say(out, " in %s", module);
}
