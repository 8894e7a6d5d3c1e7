/* SPDX-License-Identifier: MIT */
/* top: the programs that draw, once a second. */
#include <sys/ioctl.h>
#include <termios.h>

#include "agent/cli/command.h"
#include "agent/cli/programs.h"
#include "agent/cli/waiting.h"

/* The other screen, without a cursor and without wrapping; and back. */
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

        /* Ctrl-Z would leave the shell on the other screen. */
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

    int r = programs_show(link, json, size.ws_col ?: COLUMNS_WITHOUT_TERMINAL, stdout, stdout, why);
    if (!screen->active && !json)
        putchar('\n');
    fflush(stdout);
    return r;
}

int command_top(const Invocation *invocation, Reason *why) {
    _cleanup_(waiting_end) Waiting waiting = {};
    _cleanup_(screen_leave) Screen screen = {};
    _cleanup_(link_close) Link link;

    if (link_start_system(&link, why) < 0 || waiting_begin(&waiting, 0, why) < 0)
        return -ECANCELED;

    /* In one piece, so that the screen does not flicker. */
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    if (isatty(STDOUT_FILENO) && !invocation->json && !invocation->count)
        screen_enter(&screen, waiting.event);

    for (int shown = 1; !screen.quit && !waiting.signal.ssi_signo; shown++) {
        if (show(&link, &screen, invocation->json, why) < 0)
            return -ECANCELED;
        if (shown == invocation->count || ferror(stdout))
            break;
        waiting_turn(&waiting, US_PER_S);
    }
    return 0;
}
