/* SPDX-License-Identifier: MIT */
/*
 * A Reason says why something happened or failed. It has a code from the catalogue in
 * include/reasons.h, which also gives the fix, and a message with the details of this case. A
 * function that can fail takes a `Reason *why`, and fills it in when it returns a negative value.
 */
#pragma once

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

/*
 * Returns whether a note with @code only says why a figure is absent. That is the usual state of
 * most captures, so such a note is shown in place of the figure, and is neither logged nor listed.
 */
static inline bool reason_explains_figure(ReasonCode code) {
    return code >= REASON_NO_CPU_TIMES && code <= REASON_NO_SCREEN_UPDATES;
}

/* Returns whether @code names a way of drawing that gives no frames. */
static inline bool reason_explains_silence(ReasonCode code) {
    return code >= REASON_FRONT_BUFFER && code <= REASON_CODE_REMAPPED;
}

#define FIGURE_NOTES (REASON_NO_SCREEN_UPDATES - REASON_NO_CPU_TIMES + 1)

/* Returns the code with this name, in any letter case, or REASON_NONE. */
ReasonCode reason_from_name(const char *name);

/*
 * Sets @why to the catalogue's text for @code, followed by the details in @format, which are
 * escaped, and by the text of the errno @error. That may have either sign, or be 0 for none. If it
 * says that memory or descriptors ran out, the code becomes REASON_OUT_OF_RESOURCES.
 */
void reason_write(Reason *why, ReasonCode code, int error, const char *format, ...) _printf_(4);

/*
 * These evaluate to -ECANCELED, so that a function can fail with `return reason_set(...)`. They are
 * macros so that the static analyser sees that value too.
 */
#define reason_set_errno(why, code, error, ...)      \
    ({                                               \
        reason_write(why, code, error, __VA_ARGS__); \
        -ECANCELED;                                  \
    })
#define reason_set(why, code, ...) reason_set_errno(why, code, 0, __VA_ARGS__)
#define reason_set_plain(why, code) reason_set(why, code, "%s", "")
#define reason_out_of_memory(why) reason_set_plain(why, REASON_OUT_OF_RESOURCES)

/*
 * Makes a reason from a helper safe to use: escapes its message, and returns whether its code
 * exists.
 */
bool reason_accept(Reason *reason);

/* Returns what the message says after the catalogue's text, or all of it if there is no more. */
const char *reason_details(const Reason *why);

/* Prints the message, its code and the fix for a person to read. */
void reason_print(const Reason *why, FILE *out);
