/* SPDX-License-Identifier: MIT */
/* It knows nothing of ITT. LLVM's OpenMP runtime marks each parallel region as a frame. */
#include "tests/workloads/spin.h"

#define REGIONS 100

__attribute__((noinline)) static int64_t blur_rows(void) {
    return work_for(4 * NS_PER_MS);
}

int main(void) {
    int64_t sum = 0;

    for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel num_threads(2) reduction(+ : sum)
        sum += blur_rows();
    }
    return sum < 0;
}
