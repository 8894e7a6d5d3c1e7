/* SPDX-License-Identifier: MIT */
/* `fuzz-NAME ROUNDS FILE...` feeds each file to a target, and then ROUNDS damaged copies of them.
 * The damage is the same in each run. It prints how many files and how many copies the reader
 * accepted. */
#include "daemon/common/text.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"

#define INPUT_BYTES_MAX (1 << 20)

/* After a failure, this is the input that caused it. */
#define LAST_INPUT "last-input"

static void load(Input *input, const char *path) {
    _cleanup_(fclosep) FILE *file = fopen(path, "re");

    REQUIRE(file);
    input->size = fread(input->bytes, 1, input->capacity, file);
    REQUIRE(feof(file));
}

static bool try(const Input *input) {
    _cleanup_(freep) uint8_t *bytes = fuzz_copy(input->bytes, input->size);

    fuzz_write_file(LAST_INPUT, bytes, input->size);
    return fuzz_read(bytes, input->size);
}

int main(int argc, char **argv) {
    _cleanup_(freep) uint8_t *bytes = malloc(INPUT_BYTES_MAX);
    Input input = {bytes, .capacity = INPUT_BYTES_MAX};
    size_t files = argc - 2, whole = 0, damaged = 0;
    Dice dice = {{1, 2, 3}};
    uint64_t rounds;

    fuzz_init();
    if (!bytes || argc < 3 || !text_to_number(argv[1], UINT64_MAX, &rounds)) {
        fprintf(stderr, "usage: %s ROUNDS FILE...\n", argv[0]);
        return EXIT_FAILURE;
    }

    FOREACH_ARRAY (path, argv + 2, files) {
        load(&input, *path);
        whole += try(&input);
    }
    for (uint64_t round = 0; round < rounds; round++) {
        load(&input, argv[2 + round % files]);
        mutate(&input, &dice);
        damaged += try(&input);
    }
    printf("%zu %zu\n", whole, damaged);
    return EXIT_SUCCESS;
}
