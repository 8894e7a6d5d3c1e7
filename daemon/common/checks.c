/* SPDX-License-Identifier: MIT */
#include "daemon/common/checks.h"

#include <stdarg.h>

#include "daemon/common/text.h"

static cJSON *add(cJSON *checks, const char *name, const char *status) {
    cJSON *check = json_add_object(checks);

    cJSON_AddStringToObject(check, "check", name);
    cJSON_AddStringToObject(check, "status", status);
    return check;
}

void checks_add(cJSON *checks, const char *name, const char *status, const char *format, ...) {
    char raw[REASON_MESSAGE_SIZE], message[REASON_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(raw, sizeof(raw), format, arguments);
    va_end(arguments);
    text_escape(message, sizeof(message), raw);
    cJSON_AddStringToObject(add(checks, name, status), "message", message);
}

void checks_add_reason(cJSON *checks, const char *name, const char *status, const Reason *why) {
    json_add_reason(add(checks, name, status), why);
}
