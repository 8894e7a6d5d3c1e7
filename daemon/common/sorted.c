/* SPDX-License-Identifier: MIT */
#include "daemon/common/sorted.h"

#include <string.h>

#include "daemon/common/macros.h"

static int64_t *element(const void *items, size_t size, size_t index) {
    return (int64_t *)((const char *)items + index * size);
}

static int compare_numbers(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Most of these arrays are long and already in order, so that is checked first. */
void sorted_sort(void *items, size_t count, size_t size) {
    for (size_t i = 1; i < count; i++)
        if (*element(items, size, i - 1) > *element(items, size, i)) {
            qsort(items, count, size, compare_numbers);
            return;
        }
}

size_t sorted_find(const void *items, size_t count, size_t size, int64_t number) {
    size_t low = 0, high = count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (*element(items, size, middle) < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t sorted_find_from(const void *items, size_t count, size_t size, size_t from, int64_t number) {
    size_t step = 1;

    for (; step <= count - from && *element(items, size, from + step - 1) < number; step *= 2)
        from += step;
    if (step == 1)
        return from;
    return from +
           sorted_find(element(items, size, from), MIN(step - 1, count - from), size, number);
}

void *sorted_find_exactly(void *items, size_t count, size_t size, int64_t number) {
    size_t index = sorted_find(items, count, size, number);

    return index < count && *element(items, size, index) == number ? element(items, size, index)
                                                                   : NULL;
}

size_t sorted_drop(void *items, size_t count, size_t size, size_t dropped) {
    if (dropped)
        memmove(items, element(items, size, dropped), (count - dropped) * size);
    return count - dropped;
}
