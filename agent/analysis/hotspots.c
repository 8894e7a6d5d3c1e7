/* SPDX-License-Identifier: MIT */
#include "agent/analysis/hotspots.h"

#include <math.h>
#include <string.h>

const char *const grouping_names[GROUPINGS] = {"function", "module", "thread", "domain", "frame"};

static int compare_modules(const void *left, const void *right) {
    const Hotspot *a = left, *b = right;

    return strcmp(a->module, b->module) ?: COMPARE(a->id, b->id);
}

static int compare_hotspots(const void *left, const void *right) {
    const Hotspot *a = left, *b = right;

    return COMPARE(b->self, a->self) ?: COMPARE(b->total, a->total) ?: COMPARE(a->id, b->id);
}

/* An Account says which hot spot a function counts towards. */
typedef struct Account {
    FunctionId stands_as; /* the first function of its module, or 0 for itself */
    uint32_t spot;        /* the index of its hot spot plus one, or 0 while it has none */
    const Bucket *counted;
} Account;

typedef struct Ranker {
    const Profile *profile;
    Grouping by;
    Account *accounts;
    Hotspot *spots;
    size_t count;
} Ranker;

static void ranker_clear(Ranker *ranker) {
    free(ranker->accounts);
    free(ranker->spots);
}

static int merge_modules(const CaptureEvidence *evidence, Account *accounts) {
    _cleanup_(freep) Hotspot *sorted = calloc(evidence->function_count + 1, sizeof(*sorted));
    const Hotspot *first = sorted;

    if (!sorted)
        return -ENOMEM;
    for (FunctionId id = 0; id < evidence->function_count; id++)
        sorted[id] = (Hotspot){.module = evidence->functions[id].module, .id = id};
    qsort(sorted, evidence->function_count, sizeof(*sorted), compare_modules);
    FOREACH_ARRAY (spot, sorted + 1, MAX(evidence->function_count, 1) - 1) {
        if (strcmp(spot->module, first->module) != 0 || !first->id)
            first = spot;
        accounts[spot->id].stands_as = first->id;
    }
    return 0;
}

/* Returns the account that the function @id counts towards, with a hot spot; or NULL. */
static Account *get_account(Ranker *ranker, FunctionId id) {
    id = ranker->accounts[id].stands_as ?: id;

    const StackFunction *function = &ranker->profile->evidence->functions[id];
    Account *account = &ranker->accounts[id];
    if (account->spot && ranker->spots)
        return account;

    Hotspot *spot = ARRAY_APPEND(ranker->spots, ranker->count);
    if (!spot)
        return NULL;
    *spot = ranker->by == BY_MODULE
                ? (Hotspot){function->module[0] ? function->module : "[generated code]", NULL, id}
                : (Hotspot){function->name, function->module, id};
    account->spot = ranker->count;
    return account;
}

static void add_own(Hotspot *spot, const Bucket *bucket) {
    spot->self += bucket->weight;
    spot->kinds[bucket->kind] += bucket->weight;
}

/* A recursive function counts only once per stack. A library keeps the time that it runs even in a
 * wall-clock profile, which would otherwise have no module but the program. */
static int weigh_functions(Ranker *ranker, const Bucket *bucket) {
    const CaptureEvidence *evidence = ranker->profile->evidence;
    StackId owner =
        ranker->by == BY_MODULE && bucket->kind == TIME_RUNNING ? bucket->stack : bucket->owner;
    Account *account = get_account(ranker, evidence->stacks[owner].function);

    if (!account)
        return -ENOMEM;
    add_own(&ranker->spots[account->spot - 1], bucket);
    if (!owner)
        ranker->spots[account->spot - 1].total += bucket->weight;
    FOREACH_CALL (call, evidence, bucket->stack) {
        if (evidence->functions[call->function].role == CODE_CUT)
            continue;
        if (!(account = get_account(ranker, call->function)))
            return -ENOMEM;
        if (TAKE_AS(account->counted, bucket) != bucket)
            ranker->spots[account->spot - 1].total += bucket->weight;
    }
    return 0;
}

static int weigh_thread(Ranker *ranker, const Bucket *bucket) {
    Hotspot *spot = ranker->count ? &ranker->spots[ranker->count - 1] : NULL;

    if ((!spot || spot->id != bucket->tid) && !(spot = ARRAY_APPEND(ranker->spots, ranker->count)))
        return -ENOMEM;
    spot->name = evidence_thread_name(ranker->profile->evidence, bucket->tid);
    spot->id = bucket->tid;
    add_own(spot, bucket);
    spot->total = spot->self;
    return 0;
}

Hotspot *hotspots_rank(const Profile *profile, Grouping by, size_t *count) {
    _cleanup_(ranker_clear) Ranker ranker = {profile, by};

    *count = 0;
    if (!profile->count)
        return calloc(1, sizeof(Hotspot));

    ranker.accounts = calloc(profile->evidence->function_count, sizeof(Account));
    if (!ranker.accounts ||
        (by == BY_MODULE && merge_modules(profile->evidence, ranker.accounts) < 0))
        return NULL;
    FOREACH_ARRAY (bucket, profile->buckets, profile->count)
        if ((by == BY_THREAD ? weigh_thread : weigh_functions)(&ranker, bucket) < 0)
            return NULL;

    FOREACH_ARRAY (spot, ranker.spots, ranker.count)
        if (spot->total > 0)
            ranker.spots[(*count)++] = *spot;
    if (*count)
        qsort(ranker.spots, *count, sizeof(Hotspot), compare_hotspots);
    return TAKE(ranker.spots);
}

static int compare_ids(const void *a, const void *b) {
    return COMPARE(((const Hotspot *)a)->id, ((const Hotspot *)b)->id);
}

static int compare_contrasts(const void *left, const void *right) {
    const Contrast *a = left, *b = right;

    return COMPARE(b->slow - fmax(b->normal, 0), a->slow - fmax(a->normal, 0))
               ?: compare_hotspots(left, right);
}

Contrast *hotspots_contrast(const Profile *slow, const Profile *normal, Grouping by,
                            size_t *count) {
    size_t usual_count = 0;
    _cleanup_(freep) Hotspot *spots = hotspots_rank(slow, by, count);
    _cleanup_(freep) Hotspot *usual = hotspots_rank(normal, by, &usual_count);
    Contrast *rows = spots && usual ? calloc(*count + 1, sizeof(*rows)) : NULL;

    if (!rows)
        return NULL;
    qsort(usual, usual_count, sizeof(*usual), compare_ids);
    for (size_t i = 0; i < *count; i++) {
        const Hotspot *same = bsearch(&spots[i], usual, usual_count, sizeof(*usual), compare_ids);

        rows[i] =
            (Contrast){spots[i], spots[i].self / (double)slow->frames,
                       normal->frames ? (same ? same->self : 0) / (double)normal->frames : NAN};
    }
    qsort(rows, *count, sizeof(*rows), compare_contrasts);
    return rows;
}
