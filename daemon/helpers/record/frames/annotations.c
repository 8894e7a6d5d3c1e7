/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/annotations.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/names.h"
#include "daemon/common/text.h"
#include "daemon/helpers/record/frames/brackets.h"

typedef struct Domain {
    uint16_t number;
    Track track;
    Brackets frames, tasks;
    bool was_disabled, was_used;
    SLIST_ENTRY(Domain) link;
} Domain;

static bool prepare(Marks *marks) {
    if (!marks->names && (marks->names = calloc(MARK_NUMBERS, sizeof(char *))))
        writer_add(marks->timeline->writer, &(Row){TABLE_RUNTIMES, .texts = {api_name(API_ITT)}});
    marks->domains = marks->domains ?: calloc(MARK_NUMBERS, sizeof(Domain *));
    return marks->names && marks->domains;
}

void marks_learn_name(Marks *marks, const NameEvent *name) {
    uint16_t number = name->head.value;
    char text[ROW_TEXT_SIZE];

    if (!prepare(marks) || marks->names[number])
        return;
    text_escape(text, sizeof(text), name->text);
    marks->names[number] = strdup(text);
    writer_add(marks->timeline->writer, &(Row){TABLE_NAMES, {number}, {text}});
}

/* A name that was lost on its way is sent again with its next use. */
static uint16_t known_name(const Marks *marks, const Event *event, int which) {
    return marks->names[event->names[which]] ? event->names[which] : 0;
}

static const char *name_of(const Marks *marks, const Domain *domain) {
    const char *name = marks->names[domain->number];

    return name && name[0] ? name : "[unnamed]";
}

static Domain *get_domain(Marks *marks, uint16_t number) {
    Domain **domain = &marks->domains[number];

    if (!*domain && (*domain = calloc(1, sizeof(Domain)))) {
        (*domain)->number = number;
        SLIST_INSERT_HEAD(&marks->list, *domain, link);
    }
    return *domain;
}

/* Their ends may have been lost. */
static void forget_open(Marks *marks) {
    Domain *domain;

    SLIST_FOREACH(domain, &marks->list, link)
    domain->frames.count = domain->tasks.count = 0;
}

static void name_thread(Marks *marks, const Event *event) {
    uint16_t name = known_name(marks, event, MARK_NAME_THREAD);
    uint64_t both = (uint64_t)event->tid << 16 | name;

    if (name && TAKE_AS(marks->thread_names[event->tid % THREAD_NAMES_REMEMBERED], both) != both)
        writer_add(marks->timeline->writer, &(Row){TABLE_THREAD_NAMES, {event->tid, name}});
}

/* The program chooses these times, and may take them from the wrong clock. */
static bool is_recorded(const Marks *marks, uint64_t start, uint64_t end) {
    return start >= (uint64_t)marks->timeline->start_ns && start <= end &&
           end <= (uint64_t)marks->timeline->last_event_ns + NS_PER_S;
}

static bool began_in_pause(const Marks *marks, uint64_t start) {
    return marks->paused_ns && start >= (uint64_t)marks->paused_ns;
}

static void add_frame(Marks *marks, Domain *domain, const Event *begin, Event end) {
    end.time = end.end;
    domain->track.domain = name_of(marks, domain);
    if (!is_recorded(marks, begin->time, end.time))
        domain->frames.ignored_ends++;
    else if (!began_in_pause(marks, begin->time))
        timeline_add_frame(marks->timeline, &domain->track, begin, &end);
}

static void add_task(Marks *marks, const Event *task, uint64_t start, uint64_t end, int depth) {
    if (!is_recorded(marks, start, end) || began_in_pause(marks, start))
        return;
    writer_add(marks->timeline->writer, &(Row){TABLE_TASKS,
                                               {(int64_t)start, (int64_t)end, task->tid, depth,
                                                known_name(marks, task, MARK_NAME_DOMAIN),
                                                known_name(marks, task, MARK_NAME_OWN)}});
    marks->details++;
}

static void add_value(Marks *marks, const Event *event) {
    char text[32];
    double value;

    memcpy(&value, &event->value, sizeof(value));
    if (!isfinite(value) || !is_recorded(marks, event->end, event->end))
        return;
    FORMAT(text, "%.17g", value);
    writer_add(marks->timeline->writer,
               &(Row){TABLE_GAUGES,
                      {(int64_t)event->end, known_name(marks, event, MARK_NAME_DOMAIN),
                       known_name(marks, event, MARK_NAME_OWN)},
                      {text}});
    marks->details++;
}

static void resume(Marks *marks, int64_t time_ns) {
    if (marks->paused_ns)
        timeline_add_gap(marks->timeline, TAKE_AS(marks->paused_ns, 0), time_ns, GAP_PAUSED);
}

/* False if memory has run out. */
static bool follow(Marks *marks, Domain *domain, const Event *event) {
    Event begin;

    switch (event->kind) {
    case MARK_FRAME_BEGIN:
        return brackets_begin(&domain->frames, event);
    case MARK_FRAME_END:
        if (brackets_end(&domain->frames, event, &begin))
            add_frame(marks, domain, &begin, *event);
        break;
    case MARK_FRAME:
        add_frame(marks, domain, &(Event){.time = event->start}, *event);
        break;
    case MARK_TASK_BEGIN:
        return brackets_begin(&domain->tasks, event);
    case MARK_TASK_END:
        if (brackets_end(&domain->tasks, event, &begin))
            add_task(marks, &begin, begin.end, event->end, -1);
        break;
    case MARK_TASK:
        add_task(marks, event, event->start, event->end, event->depth);
        break;
    case MARK_VALUE:
        add_value(marks, event);
        break;
    case MARK_PAUSE:
    case MARK_RESUME:
        marks->paused_ns =
            marks->paused_ns
                ?: MIN(MAX((int64_t)event->end, marks->timeline->start_ns), (int64_t)event->time);
        marks->has_paused = true;
        if (event->kind == MARK_RESUME)
            resume(marks, (int64_t)event->time);
        break;
    case MARK_OPEN_TASKS:
        marks->open_tasks = event->value;
        break;
    case MARK_THINNED:
        marks->thinned += event->value;
        break;
    default:
        break;
    }
    return true;
}

void marks_take(Marks *marks, const Event *event) {
    Domain *domain = prepare(marks) ? get_domain(marks, event->names[MARK_NAME_DOMAIN]) : NULL;

    if (TAKE_AS(marks->lost, marks->timeline->lost) != marks->timeline->lost)
        forget_open(marks);
    if (!domain || !follow(marks, domain, event)) {
        timeline_lose_event(marks->timeline, (int64_t)event->time);
    } else if (event->kind == MARK_DISABLED) {
        domain->was_disabled = true;
    } else {
        domain->was_used = true;
        name_thread(marks, event);
    }
}

static void add_note(const Marks *marks, bool applies, ReasonCode code, const char *particulars) {
    Reason why;

    reason_set(&why, code, "%s", particulars);
    if (applies)
        writer_add_note(marks->timeline->writer, &why);
}

static void add_count_note(const Marks *marks, ReasonCode code, uint64_t count) {
    char text[64];

    FORMAT(text, "at least %" PRIu64, count);
    add_note(marks, count, code, text);
}

void marks_finish(Marks *marks, int64_t now_ns, bool seen_to_end, bool started_late) {
    char disabled[ROW_TEXT_SIZE] = "", unended[ROW_TEXT_SIZE] = "", unbegun[ROW_TEXT_SIZE] = "";
    const Domain *domain;

    resume(marks, now_ns);
    SLIST_FOREACH(domain, &marks->list, link) {
        const Brackets *frames = &domain->frames;
        const char *name = name_of(marks, domain);
        uint64_t begins =
            frames->ignored_begins + (seen_to_end || !domain->track.id ? frames->count : 0);
        bool missed_begins = started_late || marks->timeline->lost;

        marks->open_tasks += domain->tasks.ignored_begins + (seen_to_end ? domain->tasks.count : 0);
        if (domain->was_disabled && !domain->was_used)
            text_list_add(disabled, sizeof(disabled), "%s", name);
        if (begins)
            text_list_add(unended, sizeof(unended), "%" PRIu64 " in %s", begins, name);
        if (frames->ignored_ends && !(missed_begins && domain->track.id))
            text_list_add(unbegun, sizeof(unbegun), "%llu in %s", frames->ignored_ends, name);
    }

    add_note(marks, disabled[0], REASON_ITT_DOMAIN_DISABLED, disabled);
    add_note(marks, unended[0], REASON_ITT_FRAME_NOT_ENDED, unended);
    add_note(marks, unbegun[0], REASON_ITT_FRAME_NOT_BEGUN, unbegun);
    add_note(marks, marks->has_paused && !marks->timeline->frames && !marks->details,
             REASON_ITT_PAUSED, "");
    add_count_note(marks, REASON_ITT_TASK_NOT_ENDED, marks->open_tasks);
    add_count_note(marks, REASON_ITT_THINNED, marks->thinned);
}

void marks_read_pace(const Marks *marks, int64_t now_ns, Pace *pace) {
    const Domain *domain;
    unsigned most = 0;

    SLIST_FOREACH(domain, &marks->list, link)
    pace_meter_read(&domain->track.meter, now_ns, pace, &most);
}
