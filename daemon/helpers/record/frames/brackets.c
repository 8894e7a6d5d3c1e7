/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/frames/brackets.h"

#include <string.h>

#include "daemon/common/macros.h"

static Event *find(const Brackets *brackets, __u64 id) {
    for (size_t i = brackets->count; i-- > 0;)
        if (brackets->open[i].value == id)
            return &brackets->open[i];
    return NULL;
}

static void take_out(Brackets *brackets, Event *event) {
    memmove(event, event + 1, (brackets->open + --brackets->count - event) * sizeof(*event));
}

bool brackets_begin(Brackets *brackets, const Event *begin) {
    if (find(brackets, begin->value)) {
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

bool brackets_end(Brackets *brackets, const Event *end, Event *begin) {
    Event *found = find(brackets, end->value);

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
