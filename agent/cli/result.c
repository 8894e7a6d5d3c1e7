/* SPDX-License-Identifier: MIT */
#include "agent/cli/result.h"

#include <fcntl.h>
#include <sys/file.h>

#include "agent/cli/bar.h"
#include "agent/report/json.h"
#include "agent/report/report.h"

int result_load(Loaded *loaded, const char *path, const Part *part, Reason *why) {
    _cleanup_(bar_end) Bar bar;

    *loaded = (Loaded){};
    bar_begin(&bar, "Reading");
    if (capture_read_part(&loaded->capture, path, part, &bar.progress, why) < 0)
        return -ECANCELED;
    return summary_compute(&loaded->summary, &loaded->capture) < 0 ? reason_out_of_memory(why) : 0;
}

void loaded_clear(Loaded *loaded) {
    summary_clear(&loaded->summary);
    capture_clear(&loaded->capture);
}

int result_report(const char *path, const Part *part, bool json, FILE *out, Reason *why) {
    _cleanup_(loaded_clear) Loaded loaded = {};

    if (result_load(&loaded, path, part, why) < 0)
        return -ECANCELED;
    if (json)
        return json_write(json_of_summary(&loaded.summary), out, why);
    report_write(&loaded.summary, out);
    return 0;
}

void result_await(const char *capture) {
    _cleanup_(closep) int fd = open(capture, O_RDONLY | O_CLOEXEC);

    if (fd >= 0)
        flock(fd, LOCK_SH);
}
