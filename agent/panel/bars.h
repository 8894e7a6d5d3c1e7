/* SPDX-License-Identifier: MIT */
/* What the lanes and the bars of a timeline are called, and how they look. */
#pragma once

#include "agent/panel/timeline.h"
#include "agent/report/facts.h"

#define LANE_NAME_SIZE (THREAD_TEXT_SIZE + COMPUTE_WORD_SIZE + 32)
#define BAR_WORDS_SIZE (ANNOTATION_WORDS_SIZE + 2 * LANE_NAME_SIZE)

typedef struct BarLook {
    const char *label; /* borrowed from the capture */
    int64_t colour;    /* the same for those of one kind */
    bool is_failure, is_upper_bound;
} BarLook;

typedef struct SubjectInfo {
    const char *noun, *lanes, *absence;
    BarLook (*look)(const Capture *capture, const void *item);
    void (*describe)(char out[BAR_WORDS_SIZE], const Capture *capture, const void *item);
} SubjectInfo;

const SubjectInfo *subject_info(Subject subject);
void lane_name(char out[LANE_NAME_SIZE], const Capture *capture, const Lane *lane);
