/* SPDX-License-Identifier: MIT */
/* The words and the JSON of a wall-clock profile: what its threads waited for, and what it left
 * out. */
#pragma once

#include "agent/analysis/call-tree.h"
#include "agent/analysis/hotspots.h"
#include "agent/report/causes.h"
#include "agent/report/json.h"

typedef struct TimeKindInfo {
    const char *name;   /* for JSON and for a column of a table */
    const char *phrase; /* completes "the thread was ..." */
    const char *box;    /* the name of the node that ends a wait's stack in a tree */
} TimeKindInfo;

extern const TimeKindInfo time_kind_infos[TIME_KINDS];

/* Says how @spot spent its own time, as in "sleeping" or "70% running, 30% waiting for a lock".
 * Returns @out. */
const char *words_for_time(char out[SENTENCE_SIZE], const Hotspot *spot);

/* Names only what it waited for, as in "sleep" or "disk, lock". Returns @out. */
const char *words_for_waits(char out[SENTENCE_SIZE], const Hotspot *spot);

static inline const char *tree_node_name(const TreeNode *node) {
    return node->wait ? time_kind_infos[node->wait].box : node->name;
}

/* Names a node of a call tree in full: a thread, a function with its module, or a wait. Returns
 * @out. */
const char *words_for_node(char out[SENTENCE_SIZE], const TreeNode *node);

/* Says what was left out of a profile for one reason. Returns false if that is too little to
 * mention beside the @weight that was kept. */
bool words_for_left_out(char out[SENTENCE_SIZE], const CaptureEvidence *evidence,
                        const LeftOut left_out[OMISSIONS], Omission omission, double weight);

/* Adds "running_percent", "waiting_percent" and "waits", as shares of @weight. */
void json_add_time_kinds(cJSON *object, const Hotspot *spot, double weight);

/* Adds "left_out". */
void json_add_left_out(cJSON *object, const LeftOut left_out[OMISSIONS]);

/* Tells whether the capture lacks waits, and if so says why in @why. */
bool explain_missing_waits(const Capture *capture, Reason *why);
