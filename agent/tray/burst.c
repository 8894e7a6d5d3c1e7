/* SPDX-License-Identifier: MIT */
#include "agent/tray/burst.h"

#define GATHER_MS 500

/* A notice that comes while the previous notification is still on the screen is merged into it. */
#define JOIN_US (5 * G_TIME_SPAN_SECOND)

#define LINES_MAX 4

static void summarise(const Burst *burst, Notice *notice) {
    FORMAT(notice->body, "%s%s", burst->lines, burst->count > LINES_MAX ? "\n…" : "");
    switch (notice->kind) {
    case NOTICE_RECORDING:
        FORMAT(notice->summary, "Recording %u programs", burst->count);
        notice->action = NULL;
        break;
    case NOTICE_FAILED:
        FORMAT(notice->summary, "Recording failed %u times", burst->count);
        break;
    default:
        FORMAT(notice->summary, "%u programs ended", burst->count);
        notice->action = "Open captures";
        notice->target[0] = '\0';
    }
}

static int on_gathered(void *data) {
    Burst *burst = data;
    Notice notice = burst->latest;

    if (burst->count > 1)
        summarise(burst, &notice);
    notice.replaces = burst->shown_us;
    notifier_post(burst->notifier, &notice);
    burst->shown_us = g_get_monotonic_time();
    burst->timer = 0;
    return G_SOURCE_REMOVE;
}

void burst_end(Burst *burst) {
    if (burst->timer) {
        g_source_remove(burst->timer);
        on_gathered(burst);
    }
    *burst = (Burst){burst->notifier};
}

void burst_add(Burst *burst, const Notice *notice, const char *line) {
    Choices choices;
    Reason why;

    if (choices_read(&choices, &why) < 0)
        reason_print(&why, stderr);
    if (!choices.notify[notice->kind])
        return;

    if (!burst->timer && g_get_monotonic_time() - burst->shown_us > JOIN_US)
        burst_end(burst);
    if (!burst->timer)
        burst->timer = g_timeout_add(GATHER_MS, on_gathered, burst);

    /* A line that does not fit is left out, because cutting it could split a character. */
    size_t used = strlen(burst->lines);
    if (++burst->count <= LINES_MAX && used + strlen(line) + sizeof("\n\n…") < sizeof(burst->lines))
        snprintf(burst->lines + used, sizeof(burst->lines) - used, "%s%s", used ? "\n" : "", line);
    burst->latest = *notice;
}
