/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/dispatch.h"

void dispatch_event(Timeline *timeline, Marks *marks, Tracer *tracer, const Event *event) {
    if (event->role == ROLE_NAME) {
        marks_learn_name(marks, (const NameEvent *)event);
        return;
    }
    timeline_add_event(timeline, event);
    if (event->role == ROLE_MARK)
        marks_take(marks, event);
    else if (event->role >= ROLE_CALL && event->role <= ROLE_DRAWS &&
             !tracer_take(tracer, (const CallHead *)event, timeline->lost))
        timeline_lose_event(timeline, (int64_t)event->time);
}
