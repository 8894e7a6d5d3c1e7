/* SPDX-License-Identifier: MIT */
/* Why something happened or failed: a code from the catalogue, and the particulars of this case. */
#pragma once

#include <stdbool.h>

#include "daemon/common/macros.h"
#include "include/reasons.h"

typedef enum Level {
    LEVEL_DEBUG,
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

/* Makes @why the catalogue's text for @code, followed by the particulars, which it escapes, and by
 * the words for @error, of either sign, unless that is 0. If those are that memory or descriptors
 * ran out, that is the reason instead of @code. */
void reason_write(Reason *why, ReasonCode code, int error, const char *format, ...) _printf_(4);

/* These give -ECANCELED, so that a function can fail with `return reason_set(...)`. They are macros
 * so that the static analyser sees that too. */
#define reason_set_errno(why, code, error, ...)      \
    ({                                               \
        reason_write(why, code, error, __VA_ARGS__); \
        -ECANCELED;                                  \
    })
#define reason_set(why, code, ...) reason_set_errno(why, code, 0, __VA_ARGS__)
#define reason_set_plain(why, code) reason_set(why, code, "%s", "")
#define reason_out_of_memory(why) reason_set_plain(why, REASON_OUT_OF_RESOURCES)

/* For one that a helper has sent: escapes it, and gives whether its code exists. */
bool reason_accept(Reason *reason);

/* Tells a person: the message, its code, and the fix. */
void reason_print(const Reason *why, FILE *out);
