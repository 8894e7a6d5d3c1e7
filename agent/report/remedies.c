/* SPDX-License-Identifier: MIT */
#include "agent/report/remedies.h"

#include <string.h>

#include "agent/analysis/losses.h"
#include "agent/analysis/scripts.h"
#include "agent/analysis/setup.h"
#include "agent/analysis/stack.h"
#include "agent/base/redact.h"
#include "agent/capture/rivals.h"

/* A run with less drawing than this is worth recording again for longer. */
#define SHORT_RUN_MS 3000

/* A Loss is what the advice goes by, for stutters, a dip and the pace alike. */
typedef struct Loss {
    StutterKind kind;
    Span span;
    ChainLink link;    /* the thread, and where it was at the worst */
    bool is_seen;      /* most of it has a stack */
    bool is_at_server; /* most of it was in a call to the display server */
} Loss;

const RemedyInfo *remedy_info(RemedyCode code) {
#define REMEDY_ROW(name, word, party, ...) {word, PARTY_##party, __VA_ARGS__},
    static const RemedyInfo infos[REMEDIES] = {{"", PARTY_NOBODY, "", "", ""},
                                               REMEDY_CATALOGUE(REMEDY_ROW)};

    return &infos[code];
}

Remedy remedy_make(RemedyCode code, const char *subject) {
    const char *text = remedy_info(code)->for_player;
    const char *place = subject ? strstr(text, SUBJECT) : NULL;
    Remedy remedy = {code, place != NULL};

    if (place)
        FORMAT(remedy.text, "%.*s%s%s", (int)(place - text), text,
               strcmp(subject, OTHER_PROGRAM) == 0 ? "that program" : subject,
               place + strlen(SUBJECT));
    else
        COPY_STRING(remedy.text, text);
    return remedy;
}

static RemedyCode choose_for_compiles(const Summary *summary, const Recurrence *compiles) {
    Setup setup;

    switch (compiles->kind) {
    case RECURRENCE_GONE_LATER:
        return REMEDY_SHADERS_CACHED;
    case RECURRENCE_NEW_DRIVER:
        return REMEDY_SHADERS_NEW_DRIVER;
    case RECURRENCE_NEW_BUILD:
        return REMEDY_SHADERS_NEW_BUILD;
    case RECURRENCE_LASTING:
        setup_describe(&setup, summary);
        return strstr(setup.texts[ASPECT_DRIVER], "Mesa") ? REMEDY_SHADERS_RECUR_MESA
                                                          : REMEDY_SHADERS_RECUR;
    default:
        return summary->capture->head.info.origin.steam_app_id ? REMEDY_SHADERS_STEAM
                                                               : REMEDY_SHADERS;
    }
}

/* Tells whether the thread of @loss was seen in a wait of @kind. Outside stutters, only the
 * checkups see its waits. */
static bool has_wait(const CaptureEvidence *evidence, const Loss *loss, WaitKind kind) {
    FOREACH_ARRAY (wait, evidence->waits, evidence->wait_count)
        if (wait->kind == kind && wait->tid == loss->link.tid &&
            wait->start_ns < loss->span.end_ns && wait->end_ns > loss->span.start_ns)
            return true;
    FOREACH_ARRAY (checkup, evidence->checkups, evidence->checkup_count)
        if (checkup->kind == kind && checkup->end_ns > loss->span.start_ns &&
            checkup->end_ns < loss->span.end_ns)
            return true;
    return false;
}

static RemedyCode choose_for_reading(const CaptureEvidence *evidence, const Loss *loss) {
    if (has_wait(evidence, loss, WAIT_FAULT))
        return evidence->swapping_s ? REMEDY_MEMORY : REMEDY_DISK;
    return has_wait(evidence, loss, WAIT_DISK) ? REMEDY_DISK : REMEDY_GAME_READS;
}

static RemedyCode choose_for_scheduling(const Summary *summary, const StutterKind *kind) {
    if (kind->has_own_rivals)
        return summary->verdict.draws_in_software ? REMEDY_SOFTWARE : REMEDY_GAME_THREADS;
    if (kind->rival && kind->rival[0])
        return rival_is_needed(kind->rival) ? REMEDY_RIVAL_NEEDED : REMEDY_RIVAL;
    return summary->capture->evidence.quota_s ? REMEDY_QUOTA : REMEDY_BUSY_MACHINE;
}

/* A hardware driver waits at the display server for the GPU's work too, and so does a compositor.
 */
static RemedyCode choose_for_presenting(const Summary *summary, const Loss *loss) {
    const CaptureEvidence *evidence = &summary->capture->evidence;
    bool at_compositor = has_wait(evidence, loss, WAIT_COMPOSITOR);

    if (summary->verdict.draws_in_software)
        return loss->is_at_server || at_compositor ? REMEDY_DISPLAY_SERVER : REMEDY_SOFTWARE;
    return loss->is_at_server && !at_compositor &&
                   !stack_calls(evidence, loss->link.stack, CODE_DRIVER)
               ? REMEDY_DISPLAY_SERVER
               : REMEDY_GPU;
}

static RemedyCode choose_for_work(const Summary *summary, const Loss *loss) {
    const CaptureEvidence *evidence = &summary->capture->evidence;

    if (loss->kind.is_in_driver)
        return summary->verdict.draws_in_software ? REMEDY_SOFTWARE : REMEDY_DRIVER_WORK;
    if (!loss->is_seen)
        return REMEDY_WORK_UNSEEN;
    return function_is_unnamed_script(evidence,
                                      stack_named_call(evidence, loss->link.stack)->function)
               ? REMEDY_SCRIPT_WORK
               : REMEDY_GAME_WORK;
}

static RemedyCode choose_for_collecting(const Capture *capture, const Loss *loss) {
    switch (script_of_stack(capture, loss->link.stack)) {
    case SCRIPT_LUAJIT:
    case SCRIPT_LUA:
        return REMEDY_GARBAGE_LUA;
    case SCRIPT_PYTHON:
        return REMEDY_GARBAGE_PYTHON;
    case SCRIPT_MONO:
        return REMEDY_GARBAGE_MONO;
    default:
        return REMEDY_GARBAGE;
    }
}

static RemedyCode choose(const Summary *summary, const Recurrence *compiles, const Loss *loss) {
    switch (loss->kind.cause) {
    case CAUSE_CPU:
        return choose_for_work(summary, loss);
    case CAUSE_LOCK:
    case CAUSE_SLEEP:
        return REMEDY_GAME_WAITS;
    case CAUSE_IO:
        return choose_for_reading(&summary->capture->evidence, loss);
    case CAUSE_SCHEDULING:
        return choose_for_scheduling(summary, &loss->kind);
    case CAUSE_COMPILE:
        return choose_for_compiles(summary, compiles);
    case CAUSE_PRESENT:
        return choose_for_presenting(summary, loss);
    case CAUSE_GC:
        return choose_for_collecting(summary->capture, loss);
    default:
        return REMEDY_NONE;
    }
}

Remedy remedy_for_group(const Summary *summary, const Recurrence *compiles,
                        const StutterGroup *group) {
    Loss loss = {group->kind, group->worst->span, *hitch_culprit(group->worst),
                 2 * group->seen_ms > group->lost_ms, 2 * group->at_server_ms > group->lost_ms};
    Remedy remedy = remedy_make(choose(summary, compiles, &loss), loss.kind.rival);
    const RemedyInfo *info = remedy_info(remedy.code);

    /* A program that has only ITT frames is no game, and its developer reads the report. */
    if (summary->surface_count == summary->domain_count && info->party == PARTY_GAME &&
        info->for_developer[0] && remedy.code != REMEDY_GARBAGE)
        COPY_STRING(remedy.text, "Change the program's own code at that place.");
    return remedy;
}

Remedy remedy_for_dip(const Summary *summary, const Recurrence *compiles, const Dip *dip) {
    const CaptureEvidence *evidence = &summary->capture->evidence;

    switch (dip->cause) {
    case DIP_GPU:
        return remedy_make(summary->verdict.draws_in_software ? REMEDY_SOFTWARE : REMEDY_GPU, NULL);
    case DIP_CPU_CLOCK:
        return remedy_make(evidence->thermal_s ? REMEDY_HEAT : REMEDY_CLOCK, NULL);
    case DIP_GPU_CLOCK:
        return remedy_make(REMEDY_CLOCK, NULL);
    case DIP_MEMORY:
        return remedy_make(REMEDY_MEMORY, NULL);
    default:
        break;
    }

    Loss loss = {dip_kind(evidence, dip),
                 dip->span,
                 {dip->tid, .stack = dip->stack},
                 dip->stack != 0,
                 stack_calls(evidence, dip->stack, CODE_DISPLAY)};

    /* Seconds of sleep in every frame are a lower frame cap, which may well be meant. */
    return remedy_make(dip->cause == CAUSE_SLEEP ? REMEDY_SLOWED_DOWN
                                                 : choose(summary, compiles, &loss),
                       loss.kind.rival);
}

Remedy remedy_for_pace(const Summary *summary) {
    const CaptureEvidence *evidence = &summary->capture->evidence;
    const LimitShare *share = summary->verdict.shares;
    Loss loss = {stutter_kind(evidence, CAUSE_SCHEDULING, 0, 0, share->rival), {0, INT64_MAX}};

    switch (summary->verdict.limit) {
    case LIMIT_CAP:
        return remedy_make(REMEDY_CAPPED, NULL);
    case LIMIT_VSYNC:
        return remedy_make(REMEDY_VSYNC, NULL);
    case LIMIT_GPU:
        return remedy_make(summary->verdict.draws_in_software ? REMEDY_SOFTWARE : REMEDY_GPU_BOUND,
                           NULL);
    case LIMIT_CPU:
        return remedy_make(summary->verdict.draws_in_software ? REMEDY_CPU_AND_SOFTWARE
                           : evidence->thermal_s              ? REMEDY_HEAT
                                                              : REMEDY_CPU_BOUND,
                           NULL);
    case LIMIT_SCHEDULING:
        return remedy_make(choose_for_scheduling(summary, &loss.kind), loss.kind.rival);
    case LIMIT_IO:
        return remedy_make(choose_for_reading(evidence, &loss), NULL);
    default:
        return (Remedy){};
    }
}

Remedy remedy_for_doubt(const Summary *summary) {
    const Capture *capture = summary->capture;
    bool is_short = summary->surface_count > summary->domain_count &&
                    !capture_has_minutes(capture) && !capture->head.part.end_ns &&
                    summary->surfaces->stats.timed_ms < SHORT_RUN_MS;

    return remedy_make(capture->head.info.via == VIA_IMPORT ? REMEDY_RECORD_ITSELF
                       : is_short && !summary->groups.count ? REMEDY_RECORD_LONGER
                       : capture_is_profile(capture)        ? REMEDY_NONE
                                                            : REMEDY_RECORD_PROFILE,
                       NULL);
}

void json_add_remedy(cJSON *object, const Remedy *remedy, Party whose) {
    static const char *const names[PARTIES] = {
        "", "game", "driver", "game-or-driver", "other-program", "machine"};

    json_add_text(object, "whose", names[whose]);
    json_add_text(object, "advice", remedy->text);
    json_add_text(object, "advice_code", remedy_info(remedy->code)->name);
    json_add_text(object, "developer_advice", remedy_info(remedy->code)->for_developer);
}
