/* SPDX-License-Identifier: MIT */
/* Stutters and their causes in words, which a player can paste into a bug report. */
#pragma once

#include "agent/analysis/summary.h"

#define SENTENCE_SIZE 4096

/* Such as "Frame 8214 took 83 ms: thread render waited in ...", without a full stop. */
void words_for_hitch(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *hitch);

/* Such as "After frame 8214 it drew nothing for 31.0 s: thread render waited in ...". */
void words_for_hang(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *hang);

/* Such as "CPU work in inflate_textures". */
void words_for_group(char out[SENTENCE_SIZE], const Capture *capture, const StutterGroup *group);
void words_for_cause(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *hitch);

/* Such as "inflate_textures (assets.c:42)". */
void words_for_call(char out[SENTENCE_SIZE], const CaptureEvidence *evidence,
                    const StackCall *call);

/* Such as "memcpy in libc.so.6". @module may be NULL. */
void words_for_function(char out[SENTENCE_SIZE], const char *name, const char *module);

/* Such as "the program was starting up (CPU work in build_level)". */
void words_for_pause(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *pause);
