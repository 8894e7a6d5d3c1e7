/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/annotations.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/names.h"
#include "daemon/common/text.h"

/* Beyond this number of open begins, the oldest is given up. */
#define BRACKETS_MAX 1024

/* Brackets pair begins with ends by ITT's rules. A begin whose id is open already is ignored, and
 * so is an end whose id is not open. An end without an id closes the latest begin. */
typedef struct Brackets {
    Event *open; /* the oldest first */
    size_t count;
    __u64 ignored_begins, ignored_ends;
} Brackets;

typedef struct Domain {
    uint16_t number;
    Track track;
    Brackets frames, tasks;
    bool was_disabled, was_used;
    SLIST_ENTRY(Domain) link;
} Domain;

static Event *find_open(const Brackets *brackets, __u64 id) {
    for (size_t i = brackets->count; i-- > 0;)
        if (brackets->open[i].value == id)
            return &brackets->open[i];
    return NULL;
}

static void take_out(Brackets *brackets, Event *event) {
    memmove(event, event + 1, (brackets->open + --brackets->count - event) * sizeof(*event));
}

/* Returns false if memory has run out. */
static bool brackets_begin(Brackets *brackets, const Event *begin) {
    if (find_open(brackets, begin->value)) {
        brackets->ignored_begins++;
        return true;
    }
    if (brackets->count == BRACKETS_MAX) {
        brackets->ignored_begins++;
        take_out(brackets, brackets->open);
    }

    Event *place = ARRAY_APPEND(brackets->open, brackets->count);
    if (place)
        *place = *begin;
    return place;
}

/* Returns whether @end has a @begin. */
static bool brackets_end(Brackets *brackets, const Event *end, Event *begin) {
    Event *found = find_open(brackets, end->value);

    if (!found && !end->value && brackets->count)
        found = &brackets->open[brackets->count - 1];
    if (!found) {
        brackets->ignored_ends++;
        return false;
    }
    *begin = *found;
    take_out(brackets, found);
    return true;
}

static bool prepare(Annotations *annotations) {
    if (!annotations->names && (annotations->names = calloc(ANNOTATION_NUMBERS, sizeof(char *))))
        writer_add(annotations->timeline->writer, ROW(runtimes, .api = api_name(API_ITT)));
    annotations->domains = annotations->domains ?: calloc(ANNOTATION_NUMBERS, sizeof(Domain *));
    return annotations->names && annotations->domains;
}

void annotations_learn_name(Annotations *annotations, const NameEvent *name) {
    uint16_t number = name->head.value;
    char text[ROW_TEXT_SIZE];

    if (!prepare(annotations) || annotations->names[number])
        return;
    text_escape(text, sizeof(text), name->text);
    annotations->names[number] = strdup(text);
    writer_add(annotations->timeline->writer, ROW(names, .id = number, .name = text));
}

/* A name that was lost on its way is sent again with its next use. */
static uint16_t known_name(const Annotations *annotations, const Event *event, int which) {
    return annotations->names[event->names[which]] ? event->names[which] : 0;
}

static const char *name_of(const Annotations *annotations, const Domain *domain) {
    const char *name = annotations->names[domain->number];

    return name && name[0] ? name : "[unnamed]";
}

static Domain *get_domain(Annotations *annotations, uint16_t number) {
    Domain **domain = &annotations->domains[number];

    if (!*domain && (*domain = calloc(1, sizeof(Domain)))) {
        (*domain)->number = number;
        SLIST_INSERT_HEAD(&annotations->list, *domain, link);
    }
    return *domain;
}

/* Forgets the open frames and tasks, because their ends may be among the lost events. */
static void forget_open(Annotations *annotations) {
    Domain *domain;

    SLIST_FOREACH(domain, &annotations->list, link)
    domain->frames.count = domain->tasks.count = 0;
}

static void name_thread(Annotations *annotations, const Event *event) {
    uint16_t name = known_name(annotations, event, ANNOTATION_NAME_THREAD);
    uint64_t both = (uint64_t)event->tid << 16 | name;

    if (name &&
        TAKE_AS(annotations->thread_names[event->tid % THREAD_NAMES_REMEMBERED], both) != both)
        writer_add(annotations->timeline->writer,
                   ROW(thread_names, .tid = event->tid, .name = name));
}

/* The program chooses these times, and may take them from the wrong clock. */
static bool is_recorded(const Annotations *annotations, uint64_t start, uint64_t end) {
    return start >= (uint64_t)annotations->timeline->start_ns && start <= end &&
           end <= (uint64_t)annotations->timeline->last_event_ns + NS_PER_S;
}

static bool began_in_pause(const Annotations *annotations, uint64_t start) {
    return annotations->paused_ns && start >= (uint64_t)annotations->paused_ns;
}

static void add_frame(Annotations *annotations, Domain *domain, const Event *begin, Event end) {
    end.time = end.end;
    domain->track.domain = name_of(annotations, domain);
    if (!is_recorded(annotations, begin->time, end.time))
        domain->frames.ignored_ends++;
    else if (!began_in_pause(annotations, begin->time))
        timeline_add_frame(annotations->timeline, &domain->track, begin, &end);
}

static void add_task(Annotations *annotations, const Event *task, uint64_t start, uint64_t end,
                     int depth) {
    if (!is_recorded(annotations, start, end) || began_in_pause(annotations, start))
        return;
    writer_add(annotations->timeline->writer,
               ROW(tasks, .start_ns = (int64_t)start, .end_ns = (int64_t)end, .tid = task->tid,
                   .depth = optional(depth),
                   .domain = known_name(annotations, task, ANNOTATION_NAME_DOMAIN),
                   .name = known_name(annotations, task, ANNOTATION_NAME_OWN)));
    annotations->details++;
}

static void add_value(Annotations *annotations, const Event *event) {
    double value;

    memcpy(&value, &event->value, sizeof(value));
    if (!isfinite(value) || !is_recorded(annotations, event->end, event->end))
        return;
    writer_add(annotations->timeline->writer,
               ROW(gauges, .time_ns = (int64_t)event->end,
                   .domain = known_name(annotations, event, ANNOTATION_NAME_DOMAIN),
                   .name = known_name(annotations, event, ANNOTATION_NAME_OWN), .value = value));
    annotations->details++;
}

static void resume(Annotations *annotations, int64_t time_ns) {
    if (annotations->paused_ns)
        timeline_add_gap(annotations->timeline, TAKE_AS(annotations->paused_ns, 0), time_ns,
                         GAP_PAUSED);
}

/* Returns false if memory has run out. */
static bool follow(Annotations *annotations, Domain *domain, const Event *event) {
    Event begin;

    switch (event->kind) {
    case ANNOTATION_FRAME_BEGIN:
        return brackets_begin(&domain->frames, event);
    case ANNOTATION_FRAME_END:
        if (brackets_end(&domain->frames, event, &begin))
            add_frame(annotations, domain, &begin, *event);
        break;
    case ANNOTATION_FRAME:
        add_frame(annotations, domain, &(Event){.time = event->start}, *event);
        break;
    case ANNOTATION_TASK_BEGIN:
        return brackets_begin(&domain->tasks, event);
    case ANNOTATION_TASK_END:
        if (brackets_end(&domain->tasks, event, &begin))
            add_task(annotations, &begin, begin.end, event->end, -1);
        break;
    case ANNOTATION_TASK:
        add_task(annotations, event, event->start, event->end, event->depth);
        break;
    case ANNOTATION_VALUE:
        add_value(annotations, event);
        break;
    case ANNOTATION_PAUSE:
    case ANNOTATION_RESUME:
        annotations->paused_ns =
            annotations->paused_ns
                ?: MIN(MAX((int64_t)event->end, annotations->timeline->start_ns),
                       (int64_t)event->time);
        annotations->has_paused = true;
        if (event->kind == ANNOTATION_RESUME)
            resume(annotations, (int64_t)event->time);
        break;
    case ANNOTATION_OPEN_TASKS:
        annotations->open_tasks = event->value;
        break;
    case ANNOTATION_THINNED:
        annotations->thinned += event->value;
        break;
    default:
        break;
    }
    return true;
}

void annotations_take(Annotations *annotations, const Event *event) {
    Domain *domain =
        prepare(annotations) ? get_domain(annotations, event->names[ANNOTATION_NAME_DOMAIN]) : NULL;

    if (TAKE_AS(annotations->lost, annotations->timeline->lost) != annotations->timeline->lost)
        forget_open(annotations);
    if (!domain || !follow(annotations, domain, event)) {
        timeline_lose_event(annotations->timeline, (int64_t)event->time);
    } else if (event->kind == ANNOTATION_DISABLED) {
        domain->was_disabled = true;
    } else {
        domain->was_used = true;
        name_thread(annotations, event);
    }
}

void annotations_finish(Annotations *annotations, int64_t now_ns, bool seen_to_end,
                        bool started_late) {
    char disabled[ROW_TEXT_SIZE] = "", unended[ROW_TEXT_SIZE] = "", unbegun[ROW_TEXT_SIZE] = "";
    Writer *writer = annotations->timeline->writer;
    const Domain *domain;

    resume(annotations, now_ns);
    SLIST_FOREACH(domain, &annotations->list, link) {
        const Brackets *frames = &domain->frames;
        const char *name = name_of(annotations, domain);
        uint64_t begins =
            frames->ignored_begins + (seen_to_end || !domain->track.id ? frames->count : 0);
        bool missed_begins = started_late || annotations->timeline->lost;

        annotations->open_tasks +=
            domain->tasks.ignored_begins + (seen_to_end ? domain->tasks.count : 0);
        if (domain->was_disabled && !domain->was_used)
            text_list_add(disabled, sizeof(disabled), "%s", name);
        if (begins)
            text_list_add(unended, sizeof(unended), "%" PRIu64 " in %s", begins, name);
        if (frames->ignored_ends && !(missed_begins && domain->track.id))
            text_list_add(unbegun, sizeof(unbegun), "%llu in %s", frames->ignored_ends, name);
    }

    if (disabled[0])
        WRITER_NOTE(writer, REASON_ITT_DOMAIN_DISABLED, "%s", disabled);
    if (unended[0])
        WRITER_NOTE(writer, REASON_ITT_FRAME_NOT_ENDED, "%s", unended);
    if (unbegun[0])
        WRITER_NOTE(writer, REASON_ITT_FRAME_NOT_BEGUN, "%s", unbegun);
    if (annotations->has_paused && !annotations->timeline->frames && !annotations->details)
        WRITER_NOTE(writer, REASON_ITT_PAUSED, "%s", "");
    if (annotations->open_tasks)
        WRITER_NOTE(writer, REASON_ITT_TASK_NOT_ENDED, "at least %" PRIu64,
                    annotations->open_tasks);
    if (annotations->thinned)
        WRITER_NOTE(writer, REASON_ITT_THINNED, "at least %" PRIu64, annotations->thinned);
}

void annotations_read_pace(const Annotations *annotations, int64_t now_ns, Pace *pace) {
    const Domain *domain;
    unsigned most = 0;

    SLIST_FOREACH(domain, &annotations->list, link)
    pace_meter_read(&domain->track.meter, now_ns, pace, &most);
}
