/* SPDX-License-Identifier: MIT */
/* status and ps: the daemon as it is now. */
#include <math.h>

#include "agent/cli/command.h"
#include "agent/cli/programs.h"
#include "agent/report/json.h"
#include "daemon/common/text.h"

static bool auto_is_on(const cJSON *properties) {
    return cJSON_IsTrue(cJSON_GetObjectItem(properties, "AutoDetect"));
}

static int count_in_state(const cJSON *programs, const char *state) {
    int count = 0;

    for (const cJSON *program = programs->child; program; program = program->next)
        count += json_is(program, "state", state);
    return count;
}

static void print_path(const char *label, const char *path) {
    char escaped[4 * PATH_MAX];

    text_escape(escaped, sizeof(escaped), path);
    printf("  %-12s %s\n", label, escaped);
}

int command_status(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *properties = NULL, *programs = NULL;
    _cleanup_(link_close) Link link;

    if (link_open_system(&link, why) < 0 || link_get_properties(&link, &properties, why) < 0 ||
        link_call(&link, "ListPrograms", &programs, why) < 0)
        return -ECANCELED;

    double tree = json_number(properties, "OnlyTree");
    if (invocation->json) {
        cJSON *status = cJSON_CreateObject();

        json_add_text(status, "version", json_string(properties, "Version"));
        cJSON_AddNumberToObject(status, "pid", json_number(properties, "Pid"));
        cJSON_AddBoolToObject(status, "auto", auto_is_on(properties));
        cJSON_AddNumberToObject(status, "only_tree", tree > 0 ? tree : NAN);
        cJSON_AddNumberToObject(status, "programs", cJSON_GetArraySize(programs));
        cJSON_AddNumberToObject(status, "recording", count_in_state(programs, "recording"));
        json_add_text(status, "capture_directory", json_string(properties, "CaptureDirectory"));
        json_add_text(status, "log_path", json_string(properties, "LogPath"));
        return json_write(status, stdout, why);
    }

    printf("gfxmond %s is running as process %.0f.\n", json_string(properties, "Version"),
           json_number(properties, "Pid"));
    printf("  Auto-detect  %s\n", auto_is_on(properties) ? "on" : "off");
    if (tree > 0)
        printf("  Limited to   process %.0f and its descendants\n", tree);
    printf("  Programs     %d recording, %d waiting for a frame, %d only counted, %d unwatched\n",
           count_in_state(programs, "recording"), count_in_state(programs, "waiting"),
           count_in_state(programs, "counting"), count_in_state(programs, "unwatched"));
    print_path("Captures", json_string(properties, "CaptureDirectory"));
    print_path("MonitorLog", json_string(properties, "LogPath"));
    return 0;
}

int command_ps(const Invocation *invocation, Reason *why) {
    _cleanup_(link_close) Link link;

    if (link_start_system(&link, why) < 0 || link_call(&link, "Sync", NULL, why) < 0)
        return -ECANCELED;
    return programs_show(&link, invocation->json, 0, stdout, stderr, why);
}
