/* SPDX-License-Identifier: MIT */
#include "agent/tray/tray.h"

#include "agent/desktop/icons.h"
#include "daemon/common/names.h"

#define PROGRAMS_SHOWN 8

enum {
    ID_STATE = 1,
    ID_AUTO,
    ID_QUIT,
    ID_SEPARATOR,
    ID_PAGE = ID_SEPARATOR + 4,
    ID_PROGRAM = 100, /* plus twice the pid; the next id is its Stop entry */
};

static const struct {
    const char *label, *page;
    bool needs_daemon;
} pages[] = {
    {"Attach to…", "attach", true}, {"Analyze application…", "launch", true},
    {"Captures", "captures"},       {"MonitorLog", "log"},
    {"Settings", "settings"},       {"About", "about"},
};

static void add_separator(Menu *menu, int number) {
    menu_add(menu, &(Entry){ID_SEPARATOR + number, "", ENTRY_SEPARATOR});
}

static char *describe_program(const cJSON *program) {
    const char *name = json_string(program, "name");
    double fps = json_number(program, "fps"), launches = json_number(program, "launches");

    if (fps > 0)
        return g_strdup_printf("%s: %.0f fps", name, fps);
    return g_strdup_printf("%s: %s", name, launches > 0 ? WORK_WORDS(0, launches) : "not drawing");
}

/* Adds the recorded programs to the menu and to @tip, and returns their number. */
static int add_programs(Tray *tray, GString *tip) {
    int count = 0;

    FOREACH_JSON (program, tray->remote.programs) {
        const char *name = json_string(program, "name");
        int id = ID_PROGRAM + 2 * (int)json_number(program, "pid");

        if (json_is(program, "id", "") || ++count > PROGRAMS_SHOWN)
            continue;

        g_autofree char *label = describe_program(program);
        g_autofree char *stop = g_strconcat("Stop recording ", name, NULL);
        menu_add(&tray->menu, &(Entry){id, label});
        menu_add(&tray->menu, &(Entry){id + 1, stop});
        g_string_append_printf(tip, "%s%s", count > 1 ? "\n" : "", label);
    }
    return count;
}

static void update(Tray *tray) {
    const Remote *remote = &tray->remote;
    g_autoptr(GString) tip = g_string_new(NULL);
    Menu *menu = &tray->menu;

    menu_add(menu,
             &(Entry){ID_AUTO, "Auto-detect",
                      remote->running && remote->auto_on ? ENTRY_ON : ENTRY_OFF, !remote->running});
    add_separator(menu, 0);

    int count = add_programs(tray, tip);
    if (count == 0 || count > PROGRAMS_SHOWN) {
        g_autofree char *more = g_strdup_printf("And %d more", count - PROGRAMS_SHOWN);
        const char *state = count             ? more
                            : remote->running ? "Nothing is being recorded"
                                              : "gfxmond is not running";

        menu_add(menu, &(Entry){ID_STATE, state, .disabled = true});
        g_string_append_printf(tip, "%s%s", count ? "\n" : "", state);
    }
    if (tray->failed)
        g_string_append(tip, "\nA recording failed. The MonitorLog says why.");

    add_separator(menu, 1);
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        menu_add(menu, &(Entry){ID_PAGE + (int)i, pages[i].label,
                                .disabled = pages[i].needs_daemon && !remote->running});
    add_separator(menu, 2);
    menu_add(menu, &(Entry){ID_QUIT, "Quit"});
    menu_show(menu);

    item_show(&tray->item,
              !remote->running ? ICON_OFFLINE
              : tray->failed   ? ICON_FAILED
              : count          ? ICON_RECORDING
                               : ICON_IDLE,
              tip->str);
}

/* @capture may be NULL. */
static void open_window(Tray *tray, const char *page, const char *capture) {
    Reason why;
    g_autoptr(GSubprocess) window =
        sibling_start((const char *[]){"gfxmon-panel", "--page", page, capture, NULL}, 0, &why);

    if (!window) {
        reason_print(&why, stderr);
        announcer_fail(&tray->announcer, "Could not open the window", &why);
    } else if (strcmp(page, "log") == 0 && TAKE_AS(tray->failed, false)) {
        update(tray);
    }
}

static void on_answer(void *data, const cJSON *result, const Reason *why) {
    Tray *tray = data;

    /* The desktop has already ticked the entry, so the menu is refreshed even after a failure. */
    update(tray);
    if (why)
        announcer_fail(&tray->announcer, "gfxmond could not carry out the request", why);
}

/* A refused detach is logged, and announced like any other log entry. Only a missing answer is
 * announced here. */
static void on_detached(void *tray, const cJSON *result, const Reason *why) {
    on_answer(tray, result, why && why->code == REASON_DAEMON_NO_ANSWER ? why : NULL);
}

static void on_chosen(void *data, int id) {
    Tray *tray = data;

    if (id == ID_AUTO)
        remote_set_auto(&tray->remote, !tray->remote.auto_on, on_answer, tray);
    else if (id == ID_QUIT)
        g_main_loop_quit(tray->loop);
    else if (id >= ID_PROGRAM && id % 2)
        remote_call(&tray->remote, "Detach", g_variant_new("(u)", (id - ID_PROGRAM) / 2),
                    on_detached, tray);
    else if (id >= ID_PAGE)
        open_window(tray, id >= ID_PROGRAM ? "now" : pages[id - ID_PAGE].page, NULL);
}

static void on_activated(void *data) {
    Tray *tray = data;

    open_window(tray, tray->failed ? "log" : "now", NULL);
}

static void on_action(void *data, const Notice *notice) {
    Tray *tray = data;

    if (notice->kind == NOTICE_RECORDING)
        remote_ignore_program(&tray->remote, notice->target, on_answer, tray);
    else if (notice->kind == NOTICE_FAILED)
        open_window(tray, "log", NULL);
    else
        open_window(tray, "captures", notice->target[0] ? notice->target : NULL);
}

static void on_remote(void *data, const char *name, const cJSON *value) {
    Tray *tray = data;

    if (g_strcmp0(name, "LogEntry") == 0 && announcer_is_failure(value))
        tray->failed = true;
    else if (g_strcmp0(name, "CaptureStarted") == 0 || !tray->remote.running)
        tray->failed = false;
    update(tray);
}

void tray_start(Tray *tray, GDBusConnection *bus) {
    tray->item = (Item){bus, icons_unpack(), on_activated, tray};
    tray->menu = (Menu){bus, on_chosen, tray};
    remote_init(&tray->remote);
    remote_listen(&tray->remote, on_remote, tray);
    announcer_init(&tray->announcer, &tray->remote,
                   notifier_new(bus, tray->item.icons, on_action, tray));

    menu_export(&tray->menu);
    update(tray);
    item_export(&tray->item);
}
