/* SPDX-License-Identifier: MIT */
#include "daemon/common/json.h"

#include <math.h>

#include "daemon/common/names.h"
#include "daemon/common/text.h"
#include "include/bus-names.h"

#include <string.h>

const char *json_string(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key)) ?: "";
}

double json_number(const cJSON *object, const char *key) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);

    return cJSON_IsNumber(item) ? item->valuedouble : 0;
}

void json_add_text(cJSON *object, const char *key, const char *text) {
    if (text[0])
        cJSON_AddStringToObject(object, key, text);
    else
        cJSON_AddNullToObject(object, key);
}

cJSON *json_add_object(cJSON *array) {
    cJSON *element = cJSON_CreateObject();

    if (cJSON_AddItemToArray(array, element))
        return element;
    cJSON_Delete(element);
    return NULL;
}

void json_add_figure(cJSON *object, const char *key, double figure) {
    cJSON_AddNumberToObject(object, key, round(figure * 1e6) / 1e6);
}

void json_add_unless_zero(cJSON *object, const char *key, int64_t number) {
    cJSON_AddNumberToObject(object, key, number ? (double)number : NAN);
}

void json_add_apis(cJSON *object, unsigned apis) {
    cJSON *names = cJSON_AddArrayToObject(object, "apis");

    for (Api api = 0; names && api < API_COUNT; api++)
        if (apis & (1U << api))
            cJSON_AddItemToArray(names, cJSON_CreateString(api_name(api)));
}

void json_add_reason(cJSON *object, const Reason *reason) {
    cJSON_AddStringToObject(object, "code", reason_info(reason->code)->name);
    cJSON_AddStringToObject(object, "message", reason->message);
    cJSON_AddStringToObject(object, "fix", reason_info(reason->code)->fix);
}

void json_add_origin(cJSON *object, const Origin *origin) {
    cJSON_AddItemToObject(object, "steam_app_id",
                          origin->steam_app_id ? cJSON_CreateNumber((double)origin->steam_app_id)
                                               : cJSON_CreateNull());
    json_add_text(object, "flatpak_id", origin->flatpak_id);

    cJSON *launchers = cJSON_AddArrayToObject(object, "launchers");
    for (int i = 0; launchers && i < LAUNCHERS_MAX && origin->launchers[i][0]; i++)
        cJSON_AddItemToArray(launchers, cJSON_CreateString(origin->launchers[i]));
}

static int reason_from_words(Reason *why, const char *code, const char *message) {
    why->code = reason_from_name(code);
    if (!why->code)
        return reason_set(why, REASON_BAD_REQUEST, "%s (%s)", message, code);
    text_escape(why->message, sizeof(why->message), message);
    return -ECANCELED;
}

int reason_from_value(Reason *why, const cJSON *value) {
    return reason_from_words(why, json_string(value, "code"), json_string(value, "message"));
}

int reason_from_error(Reason *why, const char *name, const char *message) {
    size_t prefix = strlen(MONITOR_ERROR_PREFIX);

    if (strncmp(name, MONITOR_ERROR_PREFIX, prefix) == 0)
        return reason_from_words(why, name + prefix, message);
    if (text_matches("org.freedesktop.DBus.Error.ServiceUnknown", name) ||
        text_matches("org.freedesktop.DBus.Error.NameHasNoOwner", name))
        return reason_set_plain(why, REASON_DAEMON_NOT_RUNNING);
    if (text_matches("org.freedesktop.DBus.Error.NoReply", name) ||
        text_matches("org.freedesktop.DBus.Error.Disconnected", name))
        return reason_set_plain(why, REASON_DAEMON_NO_ANSWER);
    return reason_set(why, REASON_BAD_REQUEST, "%s", message);
}
