/* SPDX-License-Identifier: MIT */
#include "agent/client/places.h"

#include "agent/client/private-daemon.h"
#include "daemon/common/paths.h"

void places_find(Places *places) {
    _cleanup_(cJSON_Deletep) cJSON *properties = NULL;
    _cleanup_(link_close) Link link;
    Reason why;

    private_capture_directory(places->captures[PLACE_PRIVATE]);
    private_log_path(places->logs[PLACE_PRIVATE]);
    path_of_user_state(places->captures[PLACE_SYSTEM], DEFAULT_STATE_DIRECTORY, STATE_CAPTURES,
                       geteuid());
    path_of_log(places->logs[PLACE_SYSTEM], DEFAULT_LOG_DIRECTORY, geteuid());

    if (link_open_system(&link, &why) < 0)
        return;
    if (link_call(&link, "Sync", NULL, &why) < 0 ||
        link_get_properties(&link, &properties, &why) < 0)
        reason_print(&why, stderr);

    const char *captures = json_string(properties, "CaptureDirectory");
    const char *log = json_string(properties, "LogPath");
    if (captures[0])
        COPY_STRING(places->captures[PLACE_SYSTEM], captures);
    if (log[0])
        COPY_STRING(places->logs[PLACE_SYSTEM], log);
}
