/* SPDX-License-Identifier: MIT */
/* Sorted arrays of any type whose first member is an int64_t key, which is usually a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Sorts an array by its keys. */
void sorted_sort(void *items, size_t count, size_t size);
#define SORTED_SORT(array, count) sorted_sort(array, count, sizeof(*(array)))

/* Returns the index of the first element whose key is at least @number, or else the count. */
size_t sorted_find(const void *items, size_t count, size_t size, int64_t number);
#define SORTED_FIND(array, count, number) sorted_find(array, count, sizeof(*(array)), number)

/* Does the same among the elements from the index @from on, and is fast if the answer is near it.
 */
size_t sorted_find_from(const void *items, size_t count, size_t size, size_t from, int64_t number);
#define SORTED_FIND_FROM(array, count, from, number) \
    sorted_find_from(array, count, sizeof(*(array)), from, number)

/* Returns the element whose key is @number, or NULL. */
void *sorted_find_exactly(void *items, size_t count, size_t size, int64_t number);
#define SORTED_FIND_EXACTLY(array, count, number) \
    ((typeof(array))sorted_find_exactly(array, count, sizeof(*(array)), number))

/* Removes the first @dropped elements, and returns how many are left. */
size_t sorted_drop(void *items, size_t count, size_t size, size_t dropped);
#define SORTED_DROP(array, count, dropped) \
    ((count) = sorted_drop(array, count, sizeof(*(array)), dropped))
