/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/dispatch.h"

void dispatch_event(Timeline *timeline, Annotations *annotations, Tracer *tracer,
                    const Event *event) {
    if (event->role == ROLE_NAME) {
        annotations_learn_name(annotations, (const NameEvent *)event);
        return;
    }
    timeline_add_event(timeline, event);
    if (event->role == ROLE_MARKER)
        annotations_take(annotations, event);
    else if (event->role >= ROLE_CALL && event->role <= ROLE_DRAWS &&
             !tracer_take(tracer, (const CallHead *)event, timeline->lost))
        timeline_lose_event(timeline, (int64_t)event->time);
}
