/* SPDX-License-Identifier: MIT */
/* Puts stutters and their causes into words that a player can paste into a bug report. The comment
 * on each function is an example of what it writes, always without a full stop. */
#pragma once

#include "agent/analysis/summary.h"

#define SENTENCE_SIZE 4096

/* Appends to a sentence, unless the words do not fit. Names are limited in length, so even the
 * longest chain loses only its last words. */
void say(char out[SENTENCE_SIZE], const char *format, ...) _printf_(2);

/* Appends " while NAME ran". */
void say_rival(char out[SENTENCE_SIZE], const Capture *capture, const char *rival);

/* Appends the known cause other than @first that took the most of @lost_ms, if it took much. */
void say_second_cause(char out[SENTENCE_SIZE], Cause first, const double shares_ms[CAUSE_COUNT],
                      double lost_ms);

/* "Frame 8214 took 83 ms: thread render waited in ..." */
void words_for_hitch(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *hitch);

/* "After frame 8214 it drew nothing for 31.0 s: thread render waited in ..." */
void words_for_hang(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *hang);

/* "CPU work in inflate_textures" */
void words_for_cause_in(char out[SENTENCE_SIZE], const Capture *capture, Cause cause,
                        FunctionId function);
void words_for_cause(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *hitch);

/* "inflate_textures (assets.c:42)" */
void words_for_call(char out[SENTENCE_SIZE], const CaptureEvidence *evidence,
                    const StackCall *call);

/* "memcpy in libc.so.6", or only the name if @module is NULL */
void words_for_function(char out[SENTENCE_SIZE], const char *name, const char *module);

/* "the program was starting up (CPU work in build_level)" */
void words_for_pause(char out[SENTENCE_SIZE], const Capture *capture, const Hitch *pause);
