/* SPDX-License-Identifier: MIT */
/* Arrays whose elements are in the order of the int64_t that they begin with. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Puts an array in that order. */
void sorted_sort(void *items, size_t count, size_t size);
#define SORTED_SORT(array, count) sorted_sort(array, count, sizeof(*(array)))

/* The index of the first element with at least @number, or the count. */
size_t sorted_find(const void *items, size_t count, size_t size, int64_t number);
#define SORTED_FIND(array, count, number) sorted_find(array, count, sizeof(*(array)), number)

/* The element that begins with just that number, or NULL. */
void *sorted_find_exactly(void *items, size_t count, size_t size, int64_t number);
#define SORTED_FIND_EXACTLY(array, count, number) \
    ((typeof(array))sorted_find_exactly(array, count, sizeof(*(array)), number))

/* Removes the first @dropped elements, and gives how many are left. */
size_t sorted_drop(void *items, size_t count, size_t size, size_t dropped);
#define SORTED_DROP(array, count, dropped) \
    ((count) = sorted_drop(array, count, sizeof(*(array)), dropped))
