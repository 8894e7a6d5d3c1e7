/* SPDX-License-Identifier: MIT */
/* The Boyer-Moore majority vote finds the candidate that has over half of the ballots, in two
 * passes and without allocating. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Vote {
    size_t leader; /* whatever number the caller knows it by */
    size_t lead, in_favour, ballots;
    int round;
} Vote;

/* The caller casts all ballots again for as long as this returns true. */
static inline bool vote_goes_on(Vote *vote) {
    return ++vote->round <= 2;
}

/* Returns true if the caller must make this ballot's candidate the leader. */
static inline bool vote_cast(Vote *vote, bool for_leader) {
    bool takes_over = vote->round == 1 && !vote->lead;

    if (vote->round == 1) {
        vote->lead += takes_over || for_leader ? 1 : -1;
    } else {
        vote->ballots++;
        vote->in_favour += for_leader;
    }
    return takes_over;
}

static inline bool vote_is_won(const Vote *vote) {
    return 2 * vote->in_favour > vote->ballots;
}
