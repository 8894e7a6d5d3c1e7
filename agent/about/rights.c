/* SPDX-License-Identifier: MIT */
/* Finds out which processes the caller may attach to, and by what route. */
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>

#include "agent/about/facts.h"
#include "agent/about/isolate.h"
#include "agent/about/parts.h"
#include "agent/client/link.h"
#include "agent/launch/executable.h"
#include "daemon/common/paths.h"

/* This runs as an isolated query, because libdbus waits for ever if the bus is stopped. */
static const char *ask_daemon(cJSON *answer, const char *subject) {
    cJSON *properties = NULL;
    Reason why;
    Link link;

    if (link_open_system(&link, &why) < 0)
        return NULL;
    if (link_get_properties(&link, &properties, &why) < 0)
        return "it does not answer";
    cJSON_AddNumberToObject(answer, "tree", json_number(properties, "OnlyTree"));
    return NULL;
}

static bool has_sudo(void) {
    const ExecContext context = {AT_FDCWD, ".", getenv("PATH") ?: DEFAULT_SEARCH_PATH};

    return executable_find(&(Executable){}, "sudo", &context, &(Reason){}) >= 0;
}

/* Returns why no private daemon could work, or NULL. */
static const char *find_obstacle(const char *lockdown) {
    char daemon[PATH_MAX];

    if (strcmp(lockdown, "confidentiality") == 0)
        return "kernel lockdown forbids probes";
    if (path_of_sibling(daemon, "gfxmond") < 0 || access(daemon, F_OK) < 0)
        return "no daemon is running, and gfxmond is not in the install directory";
    if (prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN) == 0)
        return "no daemon is running, and not even root has CAP_SYS_ADMIN here";
    if (geteuid() != 0 && !has_sudo())
        return "no daemon is running, and there is no sudo to start one";
    return NULL;
}

static void set_conclusion(cJSON *about, const char *scope, const char *via, const char *note) {
    fact_set(about, "can_attach", scope);
    fact_set(about, "attach_via", via);
    fact_set(about, "attach_note", note);
}

void rights_describe(cJSON *about, const char *lockdown) {
    _cleanup_(cJSON_Deletep) cJSON *daemon = isolate(ask_daemon, NULL);
    const char *scope = geteuid() == 0 ? "any" : "own", *obstacle = find_obstacle(lockdown);
    char note[128] = "through the running daemon";

    if (json_number(daemon, "tree") > 0)
        FORMAT(note,
               "through the running daemon, which is limited to process %.0f and its descendants",
               json_number(daemon, "tree"));

    if (!json_is(daemon, "problem", ""))
        set_conclusion(about, NULL, NULL, "the daemon or the system bus does not answer");
    else if (cJSON_HasObjectItem(daemon, "tree"))
        set_conclusion(about, scope, "daemon", note);
    else if (obstacle)
        set_conclusion(about, "none", NULL, obstacle);
    else if (geteuid() == 0)
        set_conclusion(about, scope, "private-daemon",
                       "through a private daemon, because no daemon is running");
    else
        set_conclusion(about, scope, "sudo", "if you may use sudo, because no daemon is running");
}
