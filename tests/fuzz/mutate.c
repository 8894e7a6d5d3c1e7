/* SPDX-License-Identifier: MIT */
#include "tests/fuzz/mutate.h"

#include <string.h>

#include "daemon/common/macros.h"

#define MUTATIONS_MAX 4
#define PIECE_BYTES_MAX 32
#define COLUMNS_MAX 8
#define ROWS_MAX 16

/* A Mutation changes @input from the offset @at on, which lies within the input. */
typedef void Mutation(Input *input, size_t at, Dice *dice);

/* POSIX specifies the sequence of nrand48(), so the damage is the same everywhere. */
static size_t roll(Dice *dice, size_t sides) {
    return (size_t)(nrand48(dice->state) >> 7) % sides;
}

static void flip_bit(Input *input, size_t at, Dice *dice) {
    input->bytes[at] ^= 1 << roll(dice, 8);
}

static void step_byte(Input *input, size_t at, Dice *dice) {
    input->bytes[at] += roll(dice, 17) - 8;
}

static void put_extreme(Input *input, size_t at, Dice *dice) {
    size_t width = 1 << roll(dice, 4);
    uint64_t sign = UINT64_C(1) << (8 * width - 1);
    const uint64_t values[] = {0, 1, sign / 2 - 1, sign - 1, sign, UINT64_MAX};

    at -= at % width;
    memcpy(input->bytes + at, &values[roll(dice, COUNT_OF(values))], MIN(width, input->size - at));
}

static void copy_word(Input *input, size_t at, Dice *dice) {
    size_t from = roll(dice, input->size) & ~(size_t)7;

    at &= ~(size_t)7;
    memmove(input->bytes + at, input->bytes + from, MIN(8, input->size - MAX(at, from)));
}

/* Replaces the @old bytes at @at with room for @new ones. Returns false if they do not fit. */
static bool resize(Input *input, size_t at, size_t old, size_t new) {
    if (input->size - old + new > input->capacity)
        return false;
    memmove(input->bytes + at + new, input->bytes + at + old, input->size - at - old);
    input->size += new - old;
    return true;
}

static void remove_piece(Input *input, size_t at, Dice *dice) {
    resize(input, at, 1 + roll(dice, MIN(PIECE_BYTES_MAX, input->size - at)), 0);
}

static void repeat_piece(Input *input, size_t at, Dice *dice) {
    resize(input, at, 0, 1 + roll(dice, MIN(PIECE_BYTES_MAX, input->size - at)));
}

static void cut_off(Input *input, size_t at, Dice *dice) {
    input->size = at;
}

static size_t find_any(const Input *input, size_t at, const char *bytes) {
    while (at < input->size && !strchr(bytes, input->bytes[at]))
        at++;
    return at;
}

/* The extreme value goes into several rows of a table, because only then do sums overflow. */
static void put_extreme_column(Input *input, size_t at, Dice *dice) {
    static const char *const cells[] = {"",
                                        "0",
                                        "1",
                                        "-1",
                                        "1e99",
                                        "1e-99",
                                        "2147483648",
                                        "4294967295",
                                        "86400000000000",
                                        "2305843009213693952",
                                        "4611686018427387903",
                                        "\033[m\"<\xff"};
    const char *cell = cells[roll(dice, COUNT_OF(cells))], *ends = "|,;\n";
    size_t column = roll(dice, COLUMNS_MAX), size = strlen(cell);

    for (size_t rows = roll(dice, 2) ? 1 + roll(dice, ROWS_MAX) : 1; rows--;) {
        at = find_any(input, at, "\n") + 1;
        if (at >= input->size || input->bytes[at] == '[')
            return;

        size_t end = find_any(input, at, ends);
        for (size_t i = 0; i < column && end < input->size && input->bytes[end] != '\n'; i++)
            end = find_any(input, at = end + 1, ends);
        if (resize(input, at, end - at, size))
            memcpy(input->bytes + at, cell, size);
    }
}

void mutate(Input *input, Dice *dice) {
    /* These mutations move no bytes, since that would spoil most of a binary input. */
    static Mutation *const in_place[] = {flip_bit, step_byte, put_extreme, copy_word};
    static Mutation *const moving[] = {remove_piece, repeat_piece, cut_off};
    bool is_text = !memchr(input->bytes, '\0', input->size);
    size_t way = roll(dice, 4);

    for (size_t left = 1 + roll(dice, MUTATIONS_MAX); left-- && input->size;) {
        Mutation *mutation = way == 0             ? moving[roll(dice, COUNT_OF(moving))]
                             : way > 1 && is_text ? put_extreme_column
                                                  : in_place[roll(dice, COUNT_OF(in_place))];

        mutation(input, roll(dice, input->size), dice);
    }
}
