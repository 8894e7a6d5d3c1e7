/* SPDX-License-Identifier: MIT */
/* gfxmond's command line, start, main loop and end. The daemon is single-threaded apart from its
 * jobs. After each turn of the loop, whatever is waiting for some state checks whether that has
 * been reached. */
#include <dbus/dbus.h>
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "daemon/base/rights.h"
#include "daemon/base/store.h"
#include "daemon/bus/server.h"
#include "daemon/common/paths.h"
#include "daemon/common/text.h"
#include "daemon/doctor/doctor.h"

/* A process that hangs may delay the start this long, and a recorder or a probe the end. */
#define START_TIMEOUT_US (2 * US_PER_S)
#define STOP_TIMEOUT_US (10 * US_PER_S)

/* A private daemon waits this long for the command that started it to connect. */
#define FIRST_CLIENT_TIMEOUT_US (30 * US_PER_S)

#define EXIT_USAGE 2
#define NICE (-10)
#define DESCRIPTORS_RESERVED 4096

typedef enum Phase {
    PHASE_STARTING,
    PHASE_RUNNING,
    PHASE_STOPPING,
} Phase;

typedef struct Daemon {
    Config config;
    sd_event *event;
    Monitor monitor;
    Server *server;
    int running_lock; /* see store_lock_running() */
    Phase phase;
    sd_event_source *timer; /* limits the current phase */
    bool timed_out, was_busy;
    int ready_pipe; /* A private daemon tells its waiting parent through this that it is ready. */
    int status;
} Daemon;

static int on_timeout(sd_event_source *timer, uint64_t now, void *data) {
    Daemon *daemon = data;

    daemon->timed_out = true;
    return 0;
}

static void enter(Daemon *daemon, Phase phase, uint64_t timeout_us) {
    daemon->phase = phase;
    daemon->timed_out = false;
    daemon->timer = sd_event_source_disable_unref(daemon->timer);
    if (timeout_us)
        event_timer_set(daemon->event, &daemon->timer, timeout_us, on_timeout, daemon);
}

static void log_event(Daemon *daemon, const Reason *reason) {
    Log *log = daemon->monitor.services.log;

    if (log)
        log_add(log, &(LogSubject){daemon->config.private_uid}, reason);
    if (!log || daemon->config.private)
        reason_print(reason, stderr);
}

/* Begins to shut down. @why is NULL if a private daemon has simply finished its work. */
static void stop(Daemon *daemon, const Reason *why) {
    if (daemon->phase == PHASE_STOPPING)
        return;

    if (why)
        log_event(daemon, why);
    if (why && reason_info(why->code)->level == LEVEL_ERROR)
        daemon->status = EXIT_FAILURE;
    sd_notify(false, "STOPPING=1");
    monitor_stop(&daemon->monitor);
    enter(daemon, PHASE_STOPPING, STOP_TIMEOUT_US);
}

static int on_signal(sd_event_source *source, const struct signalfd_siginfo *info, void *daemon) {
    Reason why;

    reason_set_plain(&why, REASON_DAEMON_STOPPED);
    stop(daemon, &why);
    return 0;
}

static int on_hangup(sd_event_source *source, const struct signalfd_siginfo *info, void *data) {
    Daemon *daemon = data;

    if (daemon->phase != PHASE_STOPPING)
        monitor_reload(&daemon->monitor);
    return 0;
}

/* Puts a private daemon into the background, so that sudo can end and let go of the terminal and
 * the caller's pipes. It returns only in the child, with the pipe on which the parent awaits a
 * byte. */
static int daemonize(void) {
    int ready[2];
    char byte;

    pid_t pid = pipe2(ready, O_CLOEXEC) < 0 ? -1 : fork();
    if (pid < 0)
        err(EXIT_FAILURE, "cannot fork");
    if (pid > 0) {
        close(ready[1]);
        _exit(read(ready[0], &byte, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
    }

    close(ready[0]);
    setsid();
    return ready[1];
}

static void release_parent(Daemon *daemon) {
    _cleanup_(closep) int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if (chdir("/") < 0 || write(daemon->ready_pipe, "", 1) < 0)
        stop(daemon, NULL);
    closep(&daemon->ready_pipe);
}

static void become_ready(Daemon *daemon) {
    Reason reason;

    if (server_announce(daemon->server, &reason) < 0) {
        stop(daemon, &reason);
        return;
    }

    /* The bus name proves that no other daemon runs, whose metrics file this would overwrite. */
    metrics_start(daemon->monitor.services.metrics);

    /* Loading the BPF programs read all of Linux's BTF into memory, which can be given back. */
    malloc_trim(0);
    enter(daemon, PHASE_RUNNING, daemon->config.private ? FIRST_CLIENT_TIMEOUT_US : 0);
    if (daemon->config.private)
        release_parent(daemon);
    else
        sd_notify(false, "READY=1");
}

static bool private_work_is_done(const Daemon *daemon) {
    return daemon->config.private && server_is_deserted(daemon->server, daemon->timed_out) &&
           monitor_is_idle(&daemon->monitor);
}

static void after_turn(Daemon *daemon) {
    Reason why;

    if (daemon->phase == PHASE_STARTING &&
        (daemon->timed_out || monitor_is_settled(&daemon->monitor, EVERY_USER)))
        become_ready(daemon);

    if (daemon->server)
        server_tidy(daemon->server);
    monitor_tidy(&daemon->monitor);

    /* Without a trim, the memory that many watches at once have needed would stay resident. */
    bool is_busy =
        daemon->monitor.watch_count > 0 || metrics_has_accounts(daemon->monitor.services.metrics);
    if (TAKE_AS(daemon->was_busy, is_busy) && !is_busy)
        malloc_trim(0);

    if (daemon->phase == PHASE_RUNNING && server_is_disconnected(daemon->server)) {
        reason_set(&why, REASON_BUS_UNAVAILABLE, "the bus has closed the connection");
        stop(daemon, &why);
    } else if (daemon->phase == PHASE_RUNNING && private_work_is_done(daemon)) {
        stop(daemon, NULL);
    }
}

static void prepare_process(void) {
    struct rlimit files;
    sigset_t signals;

    /* Jobs are many and short-lived, and a malloc arena for each thread would stay resident. */
    mallopt(M_ARENA_MAX, 1);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);

    /* Probes must be placed before a program's first frame, even on a busy machine. The helpers
     * give this priority up again. */
    if (getpriority(PRIO_PROCESS, 0) == 0)
        setpriority(PRIO_PROCESS, 0, NICE);

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    /* Once there are threads, growing the table of descriptors waits for an RCU grace period, which
     * can take longer than a program needs to draw its first frame. So the table is grown now. */
    close(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, DESCRIPTORS_RESERVED - 1));

    /* The signals are blocked before any thread exists, so that only sd-event receives them. */
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

static int check_start(Config *config, Reason *why) {
    Process process;
    int r = config_read(config, why);

    if (r >= 0 && geteuid() != 0)
        r = rights_check(why);
    if (r >= 0 && config->only_tree)
        r = process_read(config->only_tree, &process, NULL, why);
    return r < 0 ? r : store_prepare(config, why);
}

static void start(Daemon *daemon) {
    Reason reason;

    sd_event_add_signal(daemon->event, NULL, SIGTERM, on_signal, daemon);
    sd_event_add_signal(daemon->event, NULL, SIGINT, on_signal, daemon);
    sd_event_add_signal(daemon->event, NULL, SIGHUP, on_hangup, daemon);
    sd_event_set_watchdog(daemon->event, true);

    if (monitor_init(&daemon->monitor, &daemon->config, daemon->event, &reason) < 0 ||
        server_new(&daemon->server, &daemon->monitor, &reason) < 0) {
        stop(daemon, &reason);
        return;
    }

    /* server_new() has found no other daemon, whose lock this would replace. */
    daemon->running_lock = store_lock_running(&daemon->config);
    enter(daemon, PHASE_STARTING, START_TIMEOUT_US);
    if (!daemon->config.private) {
        reason_set(&reason, REASON_DAEMON_STARTED, "version " GFXMON_VERSION ", process %d",
                   getpid());
        log_event(daemon, &reason);
    }
    checkpoint_open(&daemon->monitor.checkpoint, &daemon->monitor);
}

static const char help[] =
    "Usage: gfxmond [OPTION...]\n"
    "\n"
    "Finds and records the programs that draw or compute. It runs as root, in the foreground.\n"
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

/* Exits for --help, --version, --introspect and wrong usage. */
static void parse_options(int argc, char **argv, Config *config) {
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

int main(int argc, char **argv) {
    Daemon daemon = {.ready_pipe = -1, .running_lock = -1};
    Reason why;

    /* sudo passes on the caller's umask, which could keep users from reaching their own files. */
    umask(022);
    text_init();
    config_init(&daemon.config);
    parse_options(argc, argv, &daemon.config);
    if (daemon.config.check)
        return doctor_print(&daemon.config);
    if (check_start(&daemon.config, &why) < 0) {
        reason_print(&why, stderr);
        config_finish(&daemon.config);
        return EXIT_FAILURE;
    }

    if (daemon.config.private)
        daemon.ready_pipe = daemonize();
    prepare_process();
    if ((errno = -sd_event_new(&daemon.event)))
        err(EXIT_FAILURE, "cannot create the event loop");
    start(&daemon);

    for (after_turn(&daemon); daemon.phase != PHASE_STOPPING || !monitor_is_idle(&daemon.monitor);
         after_turn(&daemon)) {
        /* Exiting is safe: Linux removes the remaining probes, and recorders finish alone. */
        if (daemon.phase == PHASE_STOPPING && daemon.timed_out)
            _exit(daemon.status);
        if ((errno = MAX(-sd_event_run(daemon.event, UINT64_MAX), 0)))
            err(EXIT_FAILURE, "the event loop failed");
    }

    closep(&daemon.running_lock);
    server_free(daemon.server);
    monitor_finish(&daemon.monitor);
    sd_event_source_disable_unref(daemon.timer);
    sd_event_unref(daemon.event);
    config_finish(&daemon.config);
    dbus_shutdown();
    return daemon.status;
}
