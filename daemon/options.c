/* SPDX-License-Identifier: MIT */
#include "daemon/options.h"

#include <err.h>
#include <getopt.h>
#include <string.h>

#include "daemon/bus/server.h"
#include "daemon/common/paths.h"
#include "daemon/common/text.h"

#define EXIT_USAGE 2

static const char help[] =
    "Usage: gfxmond [OPTION...]\n"
    "\n"
    "Finds the programs that draw or compute, and records them. It runs as root, in the foreground.\n"
    "\n"
    "  --config FILE      read FILE instead of " DEFAULT_CONFIG_FILE "\n"
    "  --state-dir DIR    keep captures in DIR instead of " DEFAULT_STATE_DIRECTORY "\n"
    "  --log-dir DIR      keep the MonitorLog in DIR instead of " DEFAULT_LOG_DIRECTORY "\n"
    "  --only-tree PID    watch only PID and its descendants\n"
    "  --debug            also log each decision, and each change of a watch's state\n"
    "  --private UID:GID  serve only this user, without a bus; gfxmon uses this\n"
    "  --check[=PID]      print as JSON what would prevent an attach; gfxmon doctor uses this\n"
    "  --introspect       print the bus interface as XML, and exit\n"
    "  --help, --version\n";

static void parse_owner(char *text, Config *config) {
    const char *user = strsep(&text, ":");
    uint64_t uid, gid;

    if (!text || !text_to_number(user, UINT32_MAX - 1, &uid) ||
        !text_to_number(text, UINT32_MAX - 1, &gid))
        errx(EXIT_USAGE, "--private takes two numbers, UID:GID");
    config->private = true;
    config->private_uid = uid;
    config->private_gid = gid;
}

static pid_t parse_pid(const char *option, const char *text) {
    uint64_t pid;

    if (!text_to_number(text, INT32_MAX, &pid) || pid == 0)
        errx(EXIT_USAGE, "%s takes a process id", option);
    return (pid_t)pid;
}

void options_parse(int argc, char **argv, Config *config) {
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'},
        {"state-dir", required_argument, NULL, 's'},
        {"log-dir", required_argument, NULL, 'l'},
        {"only-tree", required_argument, NULL, 't'},
        {"debug", no_argument, NULL, 'd'},
        {"private", required_argument, NULL, 'p'},
        {"introspect", no_argument, NULL, 'i'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {"check", optional_argument, NULL, 'k'},
        {},
    };

    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) >= 0;) {
        switch (option) {
        case 'c':
            config->file = optarg;
            break;
        case 's':
            COPY_STRING(config->state_directory, optarg);
            break;
        case 'l':
            COPY_STRING(config->log_directory, optarg);
            break;
        case 't':
            config->only_tree = parse_pid("--only-tree", optarg);
            break;
        case 'd':
            config->debug_option = true;
            break;
        case 'k':
            config->check = true;
            config->check_pid = optarg ? parse_pid("--check", optarg) : 0;
            break;
        case 'p':
            parse_owner(optarg, config);
            break;
        case 'i':
            exit(server_write_introspection(stdout) ? EXIT_SUCCESS : EXIT_FAILURE);
        case 'h':
            fputs(help, stdout);
            exit(EXIT_SUCCESS);
        case 'v':
            puts("gfxmond " GFXMON_VERSION);
            exit(EXIT_SUCCESS);
        default:
            errx(EXIT_USAGE, "see gfxmond --help");
        }
    }

    if (optind < argc)
        errx(EXIT_USAGE, "this program takes only options; see gfxmond --help");
    if (config->private && !config->only_tree)
        errx(EXIT_USAGE, "--private needs --only-tree");
}
