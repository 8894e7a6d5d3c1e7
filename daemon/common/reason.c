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
    static const char *const names[] = {"info", "warning", "error"};

    return names[level];
}

ReasonCode reason_from_name(const char *name) {
    for (ReasonCode code = REASON_NONE + 1; code < REASON_COUNT; code++)
        if (strcasecmp(name, catalogue[code].name) == 0)
            return code;
    return REASON_NONE;
}

int reason_set_plain(Reason *why, ReasonCode code) {
    why->code = code;
    FORMAT(why->message, "%s.", catalogue[code].text);
    return -ECANCELED;
}

int reason_set(Reason *why, ReasonCode code, const char *format, ...) {
    char particulars[REASON_MESSAGE_SIZE], message[2 * REASON_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(particulars, sizeof(particulars), format, arguments);
    va_end(arguments);

    FORMAT(message, "%s: %s.", catalogue[code].text, particulars);
    why->code = code;
    text_escape(why->message, sizeof(why->message), message);
    return -ECANCELED;
}

int reason_set_errno(Reason *why, ReasonCode code, int error, const char *format, ...) {
    char particulars[REASON_MESSAGE_SIZE - 200];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(particulars, sizeof(particulars), format, arguments);
    va_end(arguments);

    error = abs(error);
    if (error == ENOMEM || error == EMFILE || error == ENFILE)
        code = REASON_OUT_OF_RESOURCES;
    return reason_set(why, code, "%s (%s)", particulars, strerror(error));
}

int reason_out_of_memory(Reason *why) {
    return reason_set_plain(why, REASON_OUT_OF_RESOURCES);
}

void reason_print(const Reason *why, FILE *out) {
    const ReasonInfo *info = reason_info(why->code);

    fprintf(out, "%s: %s [%s]\n  Fix: %s\n", program_invocation_short_name, why->message,
            info->name, info->fix);
}
