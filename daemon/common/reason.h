/* SPDX-License-Identifier: MIT */
/* Why something happened or failed: a code from the catalogue, and the particulars of this case. */
#pragma once

#include <stdbool.h>

#include "daemon/common/macros.h"
#include "include/reasons.h"

typedef enum Level {
    LEVEL_INFO,
    LEVEL_WARNING,
    LEVEL_ERROR,
} Level;

typedef enum ReasonCode {
    REASON_NONE,
#define X(code, level, text, fix) REASON_##code,
    REASON_CATALOGUE(X)
#undef X
    REASON_COUNT,
} ReasonCode;

typedef struct ReasonInfo {
    const char *name;
    Level level;
    const char *text;
    const char *fix;
} ReasonInfo;

#define REASON_MESSAGE_SIZE 640

typedef struct Reason {
    ReasonCode code;
    char message[REASON_MESSAGE_SIZE]; /* one line of printable UTF-8 */
} Reason;

const ReasonInfo *reason_info(ReasonCode code);
const char *level_name(Level level);

/* The code of this name, in any letter case, or REASON_NONE. */
ReasonCode reason_from_name(const char *name);

/* Makes @why the catalogue's text for @code, followed by the particulars, which it escapes.
 * Returns -ECANCELED, so that a function can fail with `return reason_set(...)`. */
int reason_set(Reason *why, ReasonCode code, const char *format, ...) _printf_(3);

/* The same without particulars. */
int reason_set_plain(Reason *why, ReasonCode code);

/* The same with the words for @error, of either sign, at the end. If those are that memory or
 * descriptors ran out, that is the reason instead of @code. */
int reason_set_errno(Reason *why, ReasonCode code, int error, const char *format, ...) _printf_(4);

int reason_out_of_memory(Reason *why);

/* Tells a person: the message, its code, and the fix. */
void reason_print(const Reason *why, FILE *out);
