/* SPDX-License-Identifier: MIT */
#include "daemon/common/reason.h"

#include <stdarg.h>
#include <string.h>

#include "daemon/common/text.h"

static const ReasonInfo catalogue[REASON_COUNT] = {[REASON_NONE] = {"", LEVEL_INFO, "", ""},
#define X(code, level, text, fix) [REASON_##code] = {#code, LEVEL_##level, text, fix},
                                                   REASON_CATALOGUE(X)
#undef X
};

const ReasonInfo *reason_info(ReasonCode code) {
    return &catalogue[code];
}

const char *level_name(Level level) {
    static const char *const names[] = {"debug", "info", "warning", "error"};

    return names[level];
}

ReasonCode reason_from_name(const char *name) {
    for (ReasonCode code = REASON_NONE + 1; code < REASON_COUNT; code++)
        if (strcasecmp(name, catalogue[code].name) == 0)
            return code;
    return REASON_NONE;
}

void reason_write(Reason *why, ReasonCode code, int error, const char *format, ...) {
    /* The details are cut short enough to leave room for the words around them. */
    char details[REASON_MESSAGE_SIZE - 200], cause[100] = "", message[REASON_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(details, sizeof(details), format, arguments);
    va_end(arguments);

    error = abs(error);
    if (error)
        FORMAT(cause, " (%s)", strerror(error));
    if (error == ENOMEM || error == EMFILE || error == ENFILE)
        code = REASON_OUT_OF_RESOURCES;

    FORMAT(message, "%s%s%s%s.", catalogue[code].text, details[0] ? ": " : "", details, cause);
    why->code = code;
    text_escape(why->message, sizeof(why->message), message);
}

bool reason_accept(Reason *reason) {
    Reason raw = *reason;

    raw.message[REASON_MESSAGE_SIZE - 1] = '\0';
    text_escape(reason->message, REASON_MESSAGE_SIZE, raw.message);
    return reason->code < REASON_COUNT;
}

const char *reason_details(const Reason *why) {
    const char *text = reason_info(why->code)->text;
    size_t length = strlen(text);

    return strncmp(why->message, text, length) == 0 && strncmp(why->message + length, ": ", 2) == 0
               ? why->message + length + 2
               : why->message;
}

void reason_print(const Reason *why, FILE *out) {
    const ReasonInfo *info = reason_info(why->code);

    fprintf(out, "%s: %s [%s]\n  Fix: %s\n", program_invocation_short_name, why->message,
            info->name, info->fix);
}
