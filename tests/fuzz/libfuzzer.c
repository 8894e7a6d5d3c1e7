/* SPDX-License-Identifier: MIT */
/* Lets libFuzzer drive a target. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    fuzz_init();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_read(bytes, size);
    return 0;
}

/* libFuzzer seldom makes a whole column of extreme numbers. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    Input input = {bytes, size, capacity};

    if (seed % 2 || !size || size > capacity)
        return LLVMFuzzerMutate(bytes, size, capacity);
    mutate(&input, &(Dice){{1, seed, seed >> 16}});
    return input.size ?: LLVMFuzzerMutate(bytes, 0, capacity);
}
