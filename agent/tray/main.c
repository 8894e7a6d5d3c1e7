/* SPDX-License-Identifier: MIT */
/* gfxmon-agent shows the tray icon and the notifications of one desktop session. It owns a name on
 * the session bus, so that only one instance runs. */
#include "agent/tray/tray.h"

#include "daemon/common/text.h"

#define AGENT_BUS_NAME "org.gfxmon.Agent"
#define EXIT_USAGE 2

static const char help[] = "Usage: gfxmon-agent [--help | --version]\n\n"
                           "Shows gfxmon's tray icon and notifications until you log out.\n";

typedef struct Agent {
    Tray tray;
    bool started;
    int status;
} Agent;

static void on_connected(GDBusConnection *bus, const char *name, void *data) {
    Agent *agent = data;

    tray_start(&agent->tray, bus);
}

static void on_name_acquired(GDBusConnection *bus, const char *name, void *data) {
    Agent *agent = data;

    agent->started = true;
    item_register(&agent->tray.item);
}

static void on_name_lost(GDBusConnection *bus, const char *name, void *data) {
    Agent *agent = data;
    Reason why;

    if (!agent->started && bus) {
        fputs("gfxmon-agent is running already in this session.\n", stderr);
    } else if (!agent->started) {
        reason_set(&why, REASON_NO_SESSION, "the session bus does not answer");
        reason_print(&why, stderr);
        agent->status = EXIT_FAILURE;
    }
    g_main_loop_quit(agent->tray.loop);
}

int main(int argc, char **argv) {
    Agent agent = {};

    text_init();
    if (argc > 1) {
        bool version = strcmp(argv[1], "--version") == 0;
        bool known = argc == 2 && (version || strcmp(argv[1], "--help") == 0);

        fputs(known && version ? "gfxmon-agent " GFXMON_VERSION "\n" : help,
              known ? stdout : stderr);
        return known ? EXIT_SUCCESS : EXIT_USAGE;
    }

    agent.tray.loop = g_main_loop_new(NULL, false);
    g_bus_own_name(G_BUS_TYPE_SESSION, AGENT_BUS_NAME, G_BUS_NAME_OWNER_FLAGS_DO_NOT_QUEUE,
                   on_connected, on_name_acquired, on_name_lost, &agent, NULL);
    g_main_loop_run(agent.tray.loop);

    /* Nothing is cleaned up: the notifier's thread may be waiting for a server, and still uses
     * these structures. */
    _exit(agent.status);
}
