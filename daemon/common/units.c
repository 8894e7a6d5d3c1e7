/* SPDX-License-Identifier: MIT */
#include "daemon/common/units.h"

#include <math.h>
#include <stdio.h>

static const char *write_figure(char *out, double figure, double step, const char *const *unit) {
    const char *const *least = unit;

    for (; figure >= step && unit[1]; unit++)
        figure /= step;
    if (isnan(figure))
        snprintf(out, UNIT_TEXT_SIZE, "-");
    else
        snprintf(out, UNIT_TEXT_SIZE, "%.*f %s",
                 unit == least || figure >= 100 ? 0 : 1 + (figure < 10), figure, *unit);
    return out;
}

const char *units_of_time(char out[UNIT_TEXT_SIZE], double ns) {
    return write_figure(out, ns, 1000, (const char *[]){"ns", "µs", "ms", "s", NULL});
}

const char *units_of_bytes(char out[UNIT_TEXT_SIZE], double bytes) {
    return write_figure(out, bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}
