/* SPDX-License-Identifier: MIT */
#include "agent/report/dips.h"

#include "agent/analysis/stack.h"

/* A Cause has its name and title from the stutters. `deed` is what the dip's thread did, or else a
 * whole clause. */
static const struct {
    const char *deed, *name, *title;
} dip_words[DIP_CAUSE_COUNT] = {
    [CAUSE_UNKNOWN] = {"was blocked"},
    [CAUSE_CPU] = {"worked"},
    [CAUSE_LOCK] = {"waited for another thread"},
    [CAUSE_SLEEP] = {"slept"},
    [CAUSE_IO] = {"was reading or writing"},
    [CAUSE_SCHEDULING] = {"waited for a CPU"},
    [CAUSE_COMPILE] = {"had the driver compile shaders"},
    [CAUSE_PRESENT] = {"waited for the GPU or the display"},
    [CAUSE_GC] = {"was held up by garbage collections"},
    [DIP_GPU] = {"the GPU worked", "gpu", "More work for the GPU"},
    [DIP_CPU_CLOCK] = {"the CPU's clock fell", "cpu-clock", "A lower CPU clock"},
    [DIP_GPU_CLOCK] = {"the GPU's clock fell", "gpu-clock", "A lower GPU clock"},
    [DIP_MEMORY] = {"the machine was short of memory", "memory", "A shortage of memory"},
};

static void say_deed(char out[SENTENCE_SIZE], const Capture *capture, const Dip *dip) {
    const char *name = evidence_thread_name(&capture->evidence, dip->tid);

    if (dip->cause == DIP_GPU && dip->tid)
        say(out, "thread %s of the software driver worked", name);
    else if (dip->cause >= CAUSE_COUNT)
        say(out, "%s", dip_words[dip->cause].deed);
    else if (name[0])
        say(out, "thread %s %s", name, dip_words[dip->cause].deed);
    else
        say(out, "it %s", dip_words[dip->cause].deed);

    if (dip->cause == DIP_CPU_CLOCK || dip->cause == DIP_GPU_CLOCK)
        say(out, " from %.0f to %.0f MHz", dip->usual_value, dip->value);
    else if (dip->cause == DIP_MEMORY)
        say(out, ", and programs waited for it %.0f%% of the time instead of %.0f%%", dip->value,
            dip->usual_value);
    else if (!isnan(dip->value))
        say(out, " for %.1f ms of each frame instead of %.1f", dip->value,
            fmax(dip->usual_value, 0));
}

void words_for_dip(char out[SENTENCE_SIZE], const Capture *capture, const Dip *dip) {
    char place[SENTENCE_SIZE];

    snprintf(out, SENTENCE_SIZE, "From %.1f s it ran at %.*f fps instead of %.0f for %.1f s: ",
             seconds_into(capture, dip->span.start_ns), dip->frame_ms > 100, 1000 / dip->frame_ms,
             1000 / dip->usual_ms, span_ns(dip->span) / NS_PER_S);
    if (!dip->cause && !dip->tid) {
        say(out, capture->head.info.via == VIA_IMPORT ? "the log does not tell why"
                                                      : "nothing that was measured tells why");
        return;
    }

    say_deed(out, capture, dip);
    if (dip->stack) {
        words_for_call(place, &capture->evidence, stack_named_call(&capture->evidence, dip->stack));
        say(out, isnan(dip->value) ? " in %s" : ", mostly in %s", place);
    }
    if (dip->rival) {
        say(out, ",");
        say_rival(out, capture, dip->rival);
    }
    if (!dip->cause)
        say(out, "; too little was seen to tell why");
}

/* A function that is known only by its address tells a reader nothing. */
void words_for_dip_cause(char out[SENTENCE_SIZE], const Capture *capture, const Dip *dip) {
    bool has_name = function_has_name(&capture->evidence, dip->function);

    if (dip->cause < CAUSE_COUNT)
        words_for_cause_in(out, capture, dip->cause, has_name ? dip->function : 0);
    else
        snprintf(out, SENTENCE_SIZE, "%s", dip_words[dip->cause].title);
    if (dip->rival)
        say_rival(out, capture, dip->rival);
}

static void fill_dip(cJSON *object, const Capture *capture, const Dip *dip) {
    const CaptureEvidence *evidence = &capture->evidence;
    char words[SENTENCE_SIZE];

    json_add_figure(object, "start_s", seconds_into(capture, dip->span.start_ns));
    json_add_figure(object, "duration_s", span_ns(dip->span) / NS_PER_S);
    json_add_figure(object, "lost_ms", dip->lost_ms);
    json_add_figure(object, "fps", 1000 / dip->frame_ms);
    json_add_figure(object, "usual_fps", 1000 / dip->usual_ms);
    cJSON_AddStringToObject(object, "cause",
                            dip->cause < CAUSE_COUNT ? cause_names[dip->cause]
                                                     : dip_words[dip->cause].name);
    json_add_text(object, "thread", evidence_thread_name(evidence, dip->tid));
    json_add_text(object, "function", dip->function ? evidence->functions[dip->function].name : "");
    json_add_text(object, "module", dip->function ? evidence->functions[dip->function].module : "");
    json_add_text(object, "rival", dip->rival ?: "");
    words_for_dip(words, capture, dip);
    cJSON_AddStringToObject(object, "message", words);
}

/* A thread is named only where it sets the pace. */
static void add_limiting_thread(cJSON *object, const Capture *capture, const LimitShare *share) {
    json_add_text(object, "thread",
                  share->limit == LIMIT_CPU || share->limit == LIMIT_SCHEDULING
                      ? evidence_thread_name(&capture->evidence, share->tid)
                      : "");
}

static cJSON *fill_judgement(cJSON *object, const Judgement *judgement) {
    cJSON_AddStringToObject(object, "kind", judgement->kind);
    cJSON_AddStringToObject(object, "message", judgement->message);
    return object;
}

static void fill_verdict(cJSON *object, const Capture *capture, const Verdict *verdict) {
    add_limiting_thread(fill_judgement(object, &verdict->pace), capture, verdict->shares);

    cJSON *list = cJSON_AddArrayToObject(object, "shares");
    FOREACH_ARRAY (share, verdict->shares, verdict->share_count) {
        cJSON *each = json_add_object(list);

        cJSON_AddStringToObject(each, "kind", limit_name(share->limit));
        json_add_figure(each, "percent", 100 * share->part);
        json_add_figure(each, "fps", share->fps);
        add_limiting_thread(each, capture, share);
        json_add_text(each, "rival", share->rival ?: "");
    }
}

void json_add_pace(cJSON *report, const Summary *summary) {
    const Verdict *verdict = &summary->verdict;

    if (verdict->pace.kind)
        fill_verdict(cJSON_AddObjectToObject(report, "verdict"), summary->capture, verdict);
    else
        cJSON_AddNullToObject(report, "verdict");

    cJSON *list = cJSON_AddArrayToObject(report, "warnings");
    FOREACH_ARRAY (warning, verdict->warnings, verdict->warning_count)
        fill_judgement(json_add_object(list), warning);

    list = cJSON_AddArrayToObject(report, "dips");
    FOREACH_ARRAY (dip, summary->dips.items, summary->dips.count)
        fill_dip(json_add_object(list), summary->capture, dip);
}
