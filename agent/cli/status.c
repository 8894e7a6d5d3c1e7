/* SPDX-License-Identifier: MIT */
/* The commands status, ps, top and metrics show what the daemon is doing at the moment. */
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "agent/cli/command.h"
#include "agent/cli/loop.h"
#include "agent/client/link.h"
#include "agent/report/json.h"
#include "agent/report/table.h"
#include "daemon/common/exposition.h"
#include "daemon/common/text.h"

#define SPARK_STEPS_MIN 8
#define SPARK_STEPS_MAX 48

/* A row needs this many columns besides its name and its sparkline. */
#define FIXED_COLUMNS 44

/* A name may use this many bytes, even if the sparkline must then be shorter. */
#define NAME_BYTES_MIN 16

static void add_apis(TextTable *table, const cJSON *apis) {
    char list[API_LIST_SIZE] = "";

    FOREACH_JSON (api, apis)
        snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%s", list[0] ? "," : "",
                 cJSON_GetStringValue(api) ?: "");
    table_add(table, "%s", list[0] ? list : "-");
}

/* Each bar shows the longest frame of its interval. The bars are scaled to the longest frame of
 * all, which is printed before them. */
static void add_sparkline(TextTable *table, const cJSON *recent, int steps) {
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const cJSON *first = cJSON_GetArrayItem(recent, MAX(cJSON_GetArraySize(recent) - steps, 0));
    char line[SPARK_STEPS_MAX * sizeof("█")] = "", *end = line;
    double worst = 0;

    for (const cJSON *step = first; step; step = step->next)
        worst = fmax(worst, step->valuedouble);
    for (const cJSON *step = first; step && worst > 0; step = step->next)
        end = stpcpy(end, bars[(int)ceil(8 * fmax(step->valuedouble, 0) / worst)]);

    if (worst > 0)
        table_add(table, "%.1f", worst);
    else
        table_add(table, "-");
    table_add(table, "%s", line);
}

static void write_table(const cJSON *programs, int columns, FILE *out) {
    _cleanup_(table_clear) TextTable table = {columns ? "rllrrrl" : "rllrrrll"};
    int name_bytes =
        columns ? MAX(columns - FIXED_COLUMNS - SPARK_STEPS_MAX, NAME_BYTES_MIN) : INT_MAX;
    int steps = SPARK_STEPS_MAX;

    FOREACH_JSON (program, programs)
        steps = MIN(steps, columns - FIXED_COLUMNS -
                               MIN(text_width(json_string(program, "name")), name_bytes));

    table_add_heading(&table, columns ? "PID NAME API FRAMES FPS MAX-MS FRAME-TIMES"
                                      : "PID NAME API FRAMES FPS LAUNCHES VIA STATE");
    FOREACH_JSON (program, programs) {
        const char *code = json_string(program, "code"), *via = json_string(program, "via");
        const cJSON *recent = cJSON_GetObjectItem(program, "recent_ms");
        double launches = json_number(program, "launches");
        char name[PROCESS_NAME_SIZE];

        table_add(&table, "%.0f", json_number(program, "pid"));
        text_escape(name, MIN(name_bytes, PROCESS_NAME_SIZE - 1) + 1, json_string(program, "name"));
        table_add(&table, "%s", name);
        add_apis(&table, cJSON_GetObjectItem(program, "apis"));
        table_add(&table, code[0] ? "-" : "%.0f", json_number(program, "frames"));
        table_add(&table, recent ? "%.1f" : "-", json_number(program, "fps"));

        if (columns && recent) {
            add_sparkline(&table, recent, MAX(steps, SPARK_STEPS_MIN));
            continue;
        }
        if (!columns)
            table_add(&table, code[0] ? "-" : "%.0f", launches);
        table_add(&table, "%s", via[0] && !columns ? via : "-");
        if (code[0])
            table_add(&table, "unwatched: %s", code);
        else if (json_is(program, "state", "counting"))
            table_add(&table, "only counted: DESKTOP_PROGRAM");
        else if (columns && launches)
            table_add(&table, "%s", WORK_WORDS(0, launches));
        else
            table_add(&table, "%s",
                      recent || launches ? "recording" : "waiting for a frame or a launch");
    }
    table_write(&table, out);
}

/* The daemon omits unknown values on the bus, but the JSON output has null for them. */
static void add_nulls(cJSON *programs) {
    static const char *const keys[] = {
        "via",       "id",   "path",    "run", "frames",       "lost_events", "fps",
        "recent_ms", "code", "message", "fix", "steam_app_id", "flatpak_id",  "launches"};

    FOREACH_JSON (program, programs)
        FOREACH_ARRAY (key, keys, COUNT_OF(keys))
            if (!cJSON_HasObjectItem(program, *key))
                cJSON_AddNullToObject(program, *key);
}

static int show_programs(Link *link, bool json, int columns, FILE *out, FILE *messages,
                         Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *programs = NULL;

    if (link_call(link, "ListPrograms", &programs, why) < 0)
        return -ECANCELED;

    if (json) {
        add_nulls(programs);
        return json_write(TAKE(programs), out, why);
    }
    if (programs->child)
        write_table(programs, columns, out);
    else
        fputs("None of your programs has a graphics or compute driver loaded.\n", messages);
    return 0;
}

static bool auto_is_on(const cJSON *properties) {
    return cJSON_IsTrue(cJSON_GetObjectItem(properties, "AutoDetect"));
}

static int count_in_state(const cJSON *programs, const char *state) {
    int count = 0;

    FOREACH_JSON (program, programs)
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
    return show_programs(&link, invocation->json, 0, stdout, stderr, why);
}

/* top uses the terminal's alternate screen, with the cursor hidden and line wrapping off. */
#define SCREEN_ENTER "\033[?1049h\033[?25l\033[?7l"
#define SCREEN_LEAVE "\033[?7h\033[?25h\033[?1049l"
#define SCREEN_CLEAR "\033[H\033[J"

#define COLUMNS_WITHOUT_TERMINAL 200

typedef struct Screen {
    bool active, has_keys, quit;
    struct termios old_mode;
} Screen;

static int on_key(sd_event_source *source, int fd, uint32_t events, void *data) {
    Screen *screen = data;
    char key;

    screen->quit = read(fd, &key, 1) != 1 || key == 'q';
    return 0;
}

static void screen_enter(Screen *screen, sd_event *event) {
    screen->active = true;
    screen->has_keys = tcgetattr(STDIN_FILENO, &screen->old_mode) == 0;
    fputs(SCREEN_ENTER, stdout);

    if (screen->has_keys) {
        struct termios mode = screen->old_mode;

        /* Ctrl-Z is disabled, because it would leave the shell on the alternate screen. */
        mode.c_lflag &= ~(ICANON | ECHO);
        mode.c_cc[VSUSP] = _POSIX_VDISABLE;
        tcsetattr(STDIN_FILENO, TCSANOW, &mode);
        sd_event_add_io(event, NULL, STDIN_FILENO, EPOLLIN, on_key, screen);
    }
}

static void screen_leave(Screen *screen) {
    if (screen->has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &screen->old_mode);
    if (screen->active)
        fputs(SCREEN_LEAVE, stdout);
}

static int show(Link *link, const Screen *screen, bool json, Reason *why) {
    struct winsize size = {};

    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    if (screen->active)
        fputs(SCREEN_CLEAR "Each bar is the longest frame of a quarter of a second. q quits.\n\n",
              stdout);

    int r = show_programs(link, json, size.ws_col ?: COLUMNS_WITHOUT_TERMINAL, stdout, stdout, why);
    if (!screen->active && !json)
        putchar('\n');
    fflush(stdout);
    return r;
}

int command_top(const Invocation *invocation, Reason *why) {
    _cleanup_(loop_clear) Loop loop = {};
    _cleanup_(screen_leave) Screen screen = {};
    _cleanup_(link_close) Link link;

    if (link_start_system(&link, why) < 0 || loop_init(&loop, 0, why) < 0)
        return -ECANCELED;

    /* Each screen is written in one piece, so that it does not flicker. */
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    if (isatty(STDOUT_FILENO) && !invocation->json && !invocation->count)
        screen_enter(&screen, loop.event);

    for (int shown = 1; !screen.quit && !loop.signal.ssi_signo; shown++) {
        if (show(&link, &screen, invocation->json, why) < 0)
            return -ECANCELED;
        if (shown == invocation->count || ferror(stdout))
            break;
        loop_run_once(&loop, US_PER_S);
    }
    return 0;
}

int command_metrics(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *families = NULL;
    _cleanup_(link_close) Link link;

    if (link_open_system(&link, why) < 0 || link_call(&link, "GetMetrics", &families, why) < 0)
        return -ECANCELED;
    if (invocation->json)
        return json_write(TAKE(families), stdout, why);
    exposition_write(families, stdout);
    return 0;
}
