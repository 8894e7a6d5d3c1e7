/* SPDX-License-Identifier: MIT */
/* The command env prints the variables that a program needs if `gfxmon run` does not start it. */
#include <libgen.h>
#include <string.h>

#include "agent/cli/command.h"
#include "agent/client/finder.h"
#include "agent/launch/collector.h"
#include "agent/report/json.h"
#include "daemon/common/paths.h"

/* The value is quoted in a way that sh, bash, zsh and fish all understand. */
static void write_export(const char *name, const char *value) {
    printf("export %s='", name);
    for (; *value; value++)
        printf(strchr("'\\", *value) ? "'\\%c'" : "%c", *value);
    puts("';");
}

int command_env(const Invocation *invocation, Reason *why) {
    _cleanup_(environment_clear) Environment environment = {};
    char beacon[PATH_MAX];
    Places places;

    places_find(&places);
    FORMAT(beacon, "%s/" STATE_LOCK_FILE, dirname(dirname(places.captures[PLACE_SYSTEM])));
    if (collector_add_itt(&environment, why) < 0 ||
        collector_add_probe_wait(&environment, beacon, why) < 0)
        return -ECANCELED;

    cJSON *object = invocation->json ? cJSON_CreateObject() : NULL;
    FOREACH_ARRAY (assignment, environment.assignments, environment.count) {
        char *value = *assignment, *name = strsep(&value, "=");

        if (invocation->json)
            cJSON_AddStringToObject(object, name, value);
        else
            write_export(name, value);
    }
    return invocation->json ? json_write(object, stdout, why) : 0;
}
