/* SPDX-License-Identifier: MIT */
/* The commands attach, detach and mark act on programs that are already running. */
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <systemd/sd-login.h>

#include "agent/base/spawn.h"
#include "agent/capture/catalog.h"
#include "agent/cli/command.h"
#include "agent/cli/loop.h"
#include "agent/cli/output.h"
#include "agent/client/private-daemon.h"
#include "agent/report/json.h"
#include "daemon/common/text.h"

/* Starts pkttyagent, so that polkit can ask for a password on the terminal. Returns its pid once it
 * is ready, or 0. The agent inherits the signal mask, and ends with this command at the latest. */
static pid_t prompt_begin(void) {
    _cleanup_(freep) char *session = NULL;
    int ends[2];

    if (!isatty(STDIN_FILENO) || pipe2(ends, O_CLOEXEC) < 0)
        return 0;

    /* With --fallback, the desktop's agent is preferred. Outside a session there is none, and
     * polkit 122 would not turn to a fallback either. */
    bool in_session =
        sd_pid_get_session(0, &session) >= 0 || sd_uid_get_display(getuid(), &session) >= 0;
    const char *words[] = {"pkttyagent", "--notify-fd", "3", in_session ? "--fallback" : NULL,
                           NULL};
    const Spawn spawn = {
        {STDIN_FILENO, STDERR_FILENO, STDERR_FILENO, ends[1]}, 4, .death_signal = SIGTERM};

    _cleanup_(closep) int ready = ends[0];
    pid_t agent = spawn_program(&spawn, words[0], words);
    close(ends[1]);

    /* The pipe closes when the agent is ready or has failed. */
    while (read(ready, &(char){0}, 1) > 0)
        continue;
    return MAX(agent, 0);
}

static void prompt_end(pid_t *agent) {
    if (*agent && kill(*agent, SIGTERM) == 0)
        waitpid(*agent, NULL, 0);
}

typedef struct Attachment {
    ProcessChoice choice;
    char id[CAPTURE_ID_SIZE], path[PATH_MAX]; /* of the latest capture */
    bool finished;
    Reason end;
    ReasonCode reported; /* the last problem from the log that was printed */
} Attachment;

static int open_for_attach(Link *link, ProcessChoice *choice, Reason *why) {
    if (link_start_system(link, why) >= 0)
        return 0;

    /* The process is checked first, so that nobody types a password only to learn of a wrong
     * pid. */
    if (choice_resolve_own(choice, why) >= 0) {
        if (private_daemon_find(link, choice->pid, why) >= 0 ||
            private_daemon_start(link, choice->pid, why) >= 0)
            return 0;
        if (process_read(choice->pid, &(Process){}, NULL, &(Reason){}) < 0)
            reason_set(why, REASON_ENDED_DURING_ATTACH, "%d", choice->pid);
    }
    private_log_add(VIA_ATTACH, choice->pid, why);
    return -ECANCELED;
}

static void follow(Attachment *attachment, const cJSON *capture) {
    COPY_STRING(attachment->id, json_string(capture, "id"));
    COPY_STRING(attachment->path, json_string(capture, "path"));
}

static void on_daemon_signal(void *data, const char *name, const cJSON *value) {
    Attachment *attachment = data;
    Reason entry;

    if (attachment->finished)
        return;

    if (!value) {
        attachment->finished = true;
        reason_set_plain(&attachment->end, REASON_DAEMON_LOST);
    } else if (strcmp(name, "CaptureFinished") == 0 && json_is(value, "id", attachment->id)) {
        attachment->finished = !cJSON_HasObjectItem(value, "resuming");
        if (attachment->finished)
            reason_from_value(&attachment->end, value);
    } else if (strcmp(name, "CaptureStarted") == 0 && json_is(value, "continues", attachment->id)) {
        follow(attachment, value);
        fprintf(stderr, "Recording continues in capture %s.\n", attachment->id);
    } else if (strcmp(name, "LogEntry") == 0 &&
               json_number(value, "pid") == attachment->choice.pid &&
               !json_is(value, "level", level_name(LEVEL_INFO))) {
        reason_from_value(&entry, value);
        attachment->reported = entry.code;
        reason_print(&entry, stderr);
    }
}

static bool needs_polkit(const Link *link, const ProcessChoice *choice) {
    return !link->private && !choice->name && geteuid() != 0 &&
           choice_resolve_own(&(ProcessChoice){choice->pid}, &(Reason){}) < 0;
}

static int request(const Invocation *invocation, const ProcessChoice *choice, Link *link,
                   const Loop *loop, cJSON **capture, Reason *why) {
    const ProfileOptions options = {invocation->counters, invocation->input_latency,
                                    invocation->force, invocation->duration};
    _cleanup_(prompt_end) pid_t agent = 0;
    sigset_t mask;

    /* Signals are unblocked during a prompt, so that Ctrl-C ends this command and the prompt with
     * it. */
    link->may_prompt = !options.input_latency && needs_polkit(link, choice);
    sigprocmask(SIG_SETMASK, link->may_prompt ? &loop->old_mask : NULL, &mask);
    if (link->may_prompt)
        agent = prompt_begin();

    int r = link_attach(link, choice, &options, capture, why);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    link->may_prompt = false;
    return r;
}

static int wait_until_finished(Attachment *attachment, Link *link, Loop *loop, Reason *why) {
    while (!attachment->finished && !loop->signal.ssi_signo)
        loop_run_once(loop, UINT64_MAX);

    /* The recording may have ended by itself a moment ago, so a refusal is not an error. */
    if (!attachment->finished && link_detach(link, &attachment->choice, NULL, why) < 0 &&
        why->code == REASON_DAEMON_NO_ANSWER)
        return -ECANCELED;
    return 0;
}

int command_attach(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *capture = NULL;
    _cleanup_(loop_clear) Loop loop = {};
    _cleanup_(link_close) Link link = {};
    Attachment attachment = {};
    _cleanup_(output_clear) Output output = OUTPUT_INIT;

    if (choice_parse(&attachment.choice, invocation->operands[0], why) < 0 ||
        output_prepare(&output, invocation->output, why) < 0 ||
        open_for_attach(&link, &attachment.choice, why) < 0 || loop_init(&loop, 0, why) < 0 ||
        link_subscribe(&link, loop.event, on_daemon_signal, &attachment, why) < 0 ||
        request(invocation, &attachment.choice, &link, &loop, &capture, why) < 0)
        return -ECANCELED;

    attachment.choice = (ProcessChoice){(pid_t)json_number(capture, "pid"), .is_daemon_pid = true};
    follow(&attachment, capture);
    fprintf(stderr, "Recording %s (pid %d) as capture %s. ", json_string(capture, "name"),
            attachment.choice.pid, attachment.id);

    if (invocation->background) {
        fprintf(stderr, "Run `gfxmon detach %d` to stop.\n", attachment.choice.pid);
        while (loop_run_once(&loop, 0))
            continue;
        sigprocmask(SIG_SETMASK, &loop.old_mask, NULL);
        if (output_copy_later(&output, attachment.path, why) < 0)
            return -ECANCELED;
        return invocation->json ? json_write(TAKE(capture), stdout, why) : 0;
    }

    fputs("Press Ctrl-C to stop.\n", stderr);
    if (wait_until_finished(&attachment, &link, &loop, why) < 0)
        return -ECANCELED;
    sigprocmask(SIG_SETMASK, &loop.old_mask, NULL);

    wait_for_recorder(attachment.path);
    if (output_report(&output, attachment.path, false, invocation->json, stdout, why) < 0)
        return -ECANCELED;
    *why = attachment.end;
    if (why->code && reason_info(why->code)->level == LEVEL_INFO)
        fprintf(stderr, "%s\n", why->message);
    if (reason_info(why->code)->level == LEVEL_INFO)
        return EXIT_SUCCESS;
    return why->code == attachment.reported ? EXIT_FAILURE : -ECANCELED;
}

int command_detach(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *capture = NULL;
    _cleanup_(link_close) Link link = {};
    ProcessChoice choice;

    if (choice_parse(&choice, invocation->operands[0], why) < 0 ||
        private_daemon_find_or_system(&link, &choice, why) < 0 ||
        link_detach(&link, &choice, &capture, why) < 0)
        return -ECANCELED;

    fprintf(stderr, "Detached from %s (pid %.0f). ", json_string(capture, "name"),
            json_number(capture, "pid"));
    if (json_string(capture, "path")[0])
        fprintf(stderr, "Capture %s has %s.\n", json_string(capture, "id"),
                WORK_WORDS(json_number(capture, "frames"), json_number(capture, "launches")));
    else
        fputs("No capture was kept; `gfxmon log` says why.\n", stderr);
    return invocation->json ? json_write(TAKE(capture), stdout, why) : 0;
}

#define DAEMONS_MAX 64

typedef struct Marking {
    const char *text;
    double daemons[DAEMONS_MAX]; /* the pids of the private daemons that have the mark */
    size_t daemon_count;
    unsigned captures;
} Marking;

static int mark_privately(Marking *marking, pid_t pid, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *properties = NULL;
    _cleanup_(link_close) Link link = {};

    if (marking->daemon_count == DAEMONS_MAX || private_daemon_find(&link, pid, why) < 0 ||
        link_get_properties(&link, &properties, why) < 0)
        return 0;
    FOREACH_ARRAY (marked, marking->daemons, marking->daemon_count)
        if (*marked == json_number(properties, "Pid"))
            return 0;
    marking->daemons[marking->daemon_count++] = json_number(properties, "Pid");
    return link_mark(&link, marking->text, &marking->captures, why);
}

int command_mark(const Invocation *invocation, Reason *why) {
    _cleanup_(catalog_clear) Catalog catalog = {};
    _cleanup_(link_close) Link link = {};
    Marking marking = {invocation->operands[0]};
    char directory[PATH_MAX];

    if (!marking.text[0] || !label_fits(marking.text))
        return usage_error("mark", "the text of a mark must be 1 to %d bytes long",
                           CAPTURE_LABEL_SIZE - 1);
    if (link_open_system(&link, why) >= 0 &&
        link_mark(&link, marking.text, &marking.captures, why) < 0)
        return -ECANCELED;

    private_capture_directory(directory);
    if (catalog_add_directory(&catalog, directory, NULL, why) < 0)
        return -ECANCELED;
    FOREACH_ARRAY (head, catalog.heads, catalog.count)
        if (head->recording && mark_privately(&marking, head->info.pid, why) < 0)
            return -ECANCELED;

    if (!marking.captures)
        return reason_set_plain(why, REASON_NOTHING_TO_MARK);
    if (!invocation->json) {
        fprintf(stderr, "Marked %u capture%s.\n", marking.captures, PLURAL(marking.captures));
        return 0;
    }

    cJSON *result = cJSON_CreateObject();
    cJSON_AddNumberToObject(result, "captures", marking.captures);
    return json_write(result, stdout, why);
}
