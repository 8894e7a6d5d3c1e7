/* SPDX-License-Identifier: MIT */
/* Finds out which processes the caller may attach to, and by what route. */
#include <linux/capability.h>
#include <sys/prctl.h>

#include "agent/about/facts.h"
#include "agent/about/isolate.h"
#include "agent/about/parts.h"
#include "agent/client/link.h"
#include "daemon/common/paths.h"

/* libdbus waits without end for a bus that is stopped. */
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
    _cleanup_(freep) char *directories = strdup(getenv("PATH") ?: "/bin:/usr/bin");
    char path[PATH_MAX];

    for (char *rest = directories, *directory; (directory = strsep(&rest, ":"));) {
        FORMAT(path, "%s/sudo", directory[0] ? directory : ".");
        if (access(path, X_OK) == 0)
            return true;
    }
    return false;
}

/* Why no private daemon could work, or NULL. */
static const char *find_obstacle(const char *lockdown) {
    char daemon[PATH_MAX];

    if (strcmp(lockdown, "confidentiality") == 0)
        return "the kernel's lockdown forbids probes";
    if (path_of_sibling(daemon, "gfxmond") < 0 || access(daemon, F_OK) < 0)
        return "no daemon runs, and gfxmond is not in the install directory";
    if (prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN) == 0)
        return "no daemon runs, and not even root has CAP_SYS_ADMIN here";
    if (geteuid() != 0 && !has_sudo())
        return "no daemon runs, and there is no sudo to start one";
    return NULL;
}

static void conclude(cJSON *about, const char *scope, const char *via, const char *note) {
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
        conclude(about, NULL, NULL, "the daemon or the system bus does not answer");
    else if (cJSON_HasObjectItem(daemon, "tree"))
        conclude(about, scope, "daemon", note);
    else if (obstacle)
        conclude(about, "none", NULL, obstacle);
    else if (geteuid() == 0)
        conclude(about, scope, "private-daemon", "through a private daemon, as none runs");
    else
        conclude(about, scope, "sudo", "if you may use sudo, as no daemon runs");
}
