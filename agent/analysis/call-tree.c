/* SPDX-License-Identifier: MIT */
#include "agent/analysis/call-tree.h"

#include <string.h>

#define KEY_OF_WAIT(kind) (UINT32_MAX - (kind))

/* A Path is a bucket's stack as the keys of its nodes, from the root on. The keys are function ids,
 * after a thread id if the tree is top down. There a wait has one more key. */
typedef struct Path {
    const uint32_t *keys;
    size_t length;
    double weight;
    bool waits;
} Path;

typedef struct Branch {
    Path *paths;
    size_t count;
    double total, self, waiting;
} Branch;

typedef struct Builder {
    CallTree *tree;
    const CaptureEvidence *evidence;
    bool bottom_up;
    double least;
} Builder;

static int compare_paths(const void *left, const void *right) {
    const Path *a = left, *b = right;

    for (size_t i = 0; i < a->length && i < b->length; i++)
        if (a->keys[i] != b->keys[i])
            return COMPARE(a->keys[i], b->keys[i]);
    return COMPARE(a->length, b->length);
}

static int compare_branches(const void *left, const void *right) {
    const Branch *a = left, *b = right;

    return COMPARE(b->total, a->total) ?: COMPARE(a->paths, b->paths);
}

static TreeNode node_of(const Builder *builder, uint32_t key, size_t depth) {
    if (!depth && !builder->bottom_up)
        return (TreeNode){evidence_thread_name(builder->evidence, key), NULL, CODE_CUT};
    if (key > KEY_OF_WAIT(TIME_KINDS))
        return (TreeNode){.role = CODE_CUT, .wait = UINT32_MAX - key, .depth = depth};

    const StackFunction *function = &builder->evidence->functions[key];
    return (TreeNode){function->name, function->module, function->role, .depth = depth};
}

/* Adds the nodes at @depth of @parent's sorted paths, each followed by its descendants. */
static int add_level(const Builder *builder, Branch parent, size_t depth, double start) {
    _cleanup_(freep) Branch *branches = NULL;
    Branch *last = NULL;
    size_t count = 0;

    FOREACH_ARRAY (path, parent.paths, parent.count) {
        if (path->length <= depth)
            continue;
        if (!last || last->paths->keys[depth] != path->keys[depth]) {
            if (!(last = ARRAY_APPEND(branches, count)))
                return -ENOMEM;
            last->paths = path;
        }
        last->count++;
        last->total += path->weight;
        last->waiting += path->waits ? path->weight : 0;
        last->self += path->length == depth + 1 ? path->weight : 0;
    }
    if (count)
        qsort(branches, count, sizeof(*branches), compare_branches);

    for (size_t i = 0; i < count && branches[i].total >= builder->least; i++) {
        TreeNode *node = ARRAY_APPEND(builder->tree->nodes, builder->tree->count);

        if (!node)
            return -ENOMEM;
        *node = node_of(builder, branches[i].paths->keys[depth], depth);
        node->start = start;
        node->total = branches[i].total;
        node->waiting = branches[i].waiting;
        node->self = !builder->bottom_up ? branches[i].self : depth ? 0 : node->total;
        if (add_level(builder, branches[i], depth + 1, start) < 0)
            return -ENOMEM;
        start += branches[i].total;
    }
    return 0;
}

static uint32_t first_with_same_name(const CaptureEvidence *evidence, uint32_t tid) {
    const char *name = evidence_thread_name(evidence, tid);

    FOREACH_ARRAY (thread, evidence->threads, evidence->thread_count)
        if (strcmp(thread->name, name) == 0)
            return thread->tid;
    return tid;
}

int call_tree_build(CallTree *tree, const Profile *profile, bool bottom_up, double least) {
    const CaptureEvidence *evidence = profile->evidence;
    size_t key_count = 1;
    uint32_t thread = 0;

    *tree = (CallTree){};
    FOREACH_ARRAY (bucket, profile->buckets, profile->count)
        key_count += evidence->stacks[bucket->stack].depth + 2;

    _cleanup_(freep) uint32_t *keys = calloc(key_count, sizeof(*keys));
    _cleanup_(freep) Path *paths = calloc(profile->count + 1, sizeof(*paths));
    if (!keys || !paths)
        return -ENOMEM;

    uint32_t *next = keys;
    for (size_t i = 0; i < profile->count; i++) {
        const Bucket *bucket = &profile->buckets[i];
        StackId stack = bottom_up ? bucket->owner : bucket->stack;
        size_t depth = stack ? evidence->stacks[stack].depth : 0;
        bool waits = bucket->kind != TIME_RUNNING;

        if (!i || bucket[-1].tid != bucket->tid)
            thread = first_with_same_name(evidence, bucket->tid);
        next[0] = bottom_up ? 0 : thread;
        next[depth + 1] = KEY_OF_WAIT(bucket->kind);
        FOREACH_CALL (call, evidence, stack)
            next[bottom_up ? depth - call->depth : call->depth] = call->function;
        paths[i] =
            (Path){next, bottom_up ? MAX(depth, 1) : depth + 1 + waits, bucket->weight, waits};
        next += depth + 2;
    }

    qsort(paths, profile->count, sizeof(*paths), compare_paths);
    return add_level(&(Builder){tree, evidence, bottom_up, least}, (Branch){paths, profile->count},
                     0, 0);
}

void call_tree_clear(CallTree *tree) {
    free(tree->nodes);
    *tree = (CallTree){};
}
