/* SPDX-License-Identifier: MIT */
/* The commands about and doctor describe the system and check whether gfxmon works on it. For a bug
 * report, `doctor --bundle` writes both, with the end of the log, into one text. */
#include "agent/client/doctor.h"
#include "agent/about/about.h"
#include "agent/base/destination.h"
#include "agent/base/redact.h"
#include "agent/cli/command.h"
#include "agent/client/choice.h"
#include "agent/client/finder.h"
#include "agent/client/log-reader.h"
#include "agent/report/entries.h"
#include "agent/report/json.h"
#include "daemon/common/json.h"
#include "daemon/common/text.h"

#define BUNDLE_FIRST_LINE "== gfxmon about\n"
#define BUNDLE_BEGINNING "^" BUNDLE_FIRST_LINE

typedef struct Bundle {
    const cJSON *checks;
    const ProcessChoice *choice; /* the program that was checked, or NULL */
    bool with_names;
} Bundle;

#define BUNDLE_ENTRIES 50

/* Messages with these codes contain only numbers and facts about the machine. Any other message may
 * name a program and is replaced by the catalogue's text, so a new code leaks nothing by
 * default. */
static const ReasonCode nameless_codes[] = {
    REASON_PROGRAM_ENDED,
    REASON_DETACHED,
    REASON_TIME_UP,
    REASON_RUN_ENDED,
    REASON_RESUMED,
    REASON_CAPTURE_DISCARDED,
    REASON_EVENTS_LOST,
    REASON_GPU_UNREADABLE,
    REASON_CAPTURE_UNWRITABLE,
    REASON_DISK_LIMIT,
    REASON_CAPTURES_DELETED,
    REASON_HELPER_FAILED,
    REASON_DAEMON_STARTED,
    REASON_MISSING_CAPABILITY,
    REASON_KERNEL_LOCKDOWN,
    REASON_NO_BTF,
    REASON_NO_UPROBES,
    REASON_KERNEL_UNSUPPORTED,
    REASON_DIRECTORY_UNUSABLE,
    REASON_LOG_FLOOD,
};

/* The log is read twice. The first pass counts the entries and finds the programs that auto-detect
 * was told to leave alone, which the bundle never names. The second pass writes the last
 * entries. */
typedef struct Excerpt {
    const Bundle *bundle;
    Process checked;   /* the program that was checked, or zeros */
    cJSON *left_alone; /* its keys are the pids and executables of such programs */
    size_t total, seen;
    FILE *out;
} Excerpt;

static bool means_left_alone(const char *code) {
    ReasonCode reason = reason_from_name(code);

    return reason == REASON_IGNORED || reason == REASON_AUTO_OFF;
}

static bool is_nameless(ReasonCode code) {
    FOREACH_ARRAY (nameless, nameless_codes, COUNT_OF(nameless_codes))
        if (*nameless == code)
            return true;
    return false;
}

static bool was_left_alone(const Excerpt *excerpt, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(excerpt->left_alone, key);
}

static void note_left_alone(Excerpt *excerpt, const char *key) {
    if (strcmp(key, "-") != 0 && !was_left_alone(excerpt, key))
        cJSON_AddNullToObject(excerpt->left_alone, key);
}

/* Debug entries stay out of the bundle. They would crowd out the failures, and some name a program
 * that was left alone. */
static bool is_debug(char *fields[LOG_FIELD_COUNT]) {
    return strcmp(fields[LOG_FIELD_LEVEL], level_name(LEVEL_DEBUG)) == 0;
}

static void survey_entry(void *data, char *fields[LOG_FIELD_COUNT]) {
    Excerpt *excerpt = data;

    excerpt->total += !is_debug(fields);
    if (means_left_alone(fields[LOG_FIELD_CODE])) {
        note_left_alone(excerpt, fields[LOG_FIELD_PID]);
        note_left_alone(excerpt, fields[LOG_FIELD_EXECUTABLE]);
    }
}

static bool may_name_program(const Excerpt *excerpt, char *fields[LOG_FIELD_COUNT]) {
    const char *pid = fields[LOG_FIELD_PID], *executable = fields[LOG_FIELD_EXECUTABLE];

    if (means_left_alone(fields[LOG_FIELD_CODE]) ||
        (strcmp(fields[LOG_FIELD_VIA], via_name(VIA_AUTO)) == 0 &&
         (was_left_alone(excerpt, pid) || was_left_alone(excerpt, executable))))
        return false;
    return excerpt->bundle->with_names || (strtol(pid, NULL, 10) == excerpt->checked.pid &&
                                           strcmp(executable, excerpt->checked.executable) == 0);
}

static void write_entry(void *data, char *fields[LOG_FIELD_COUNT]) {
    Excerpt *excerpt = data;
    Reason plain = {reason_from_name(fields[LOG_FIELD_CODE])};
    char none[] = "-";

    if (is_debug(fields) || excerpt->seen++ + BUNDLE_ENTRIES < excerpt->total)
        return;
    if (!may_name_program(excerpt, fields)) {
        if (plain.code)
            reason_set_plain(&plain, plain.code);
        if (!is_nameless(plain.code))
            fields[LOG_FIELD_MESSAGE] = plain.message;
        fields[LOG_FIELD_EXECUTABLE] = none;
    }
    log_entry_write(fields, excerpt->out);
}

static int read_log(const Places *places, LogLineHandler *handler, Excerpt *excerpt, Reason *why) {
    _cleanup_(log_reader_close) LogReader reader;

    log_reader_init(&reader, places);
    return log_reader_read(&reader, handler, excerpt, why);
}

static void write_log(const Bundle *bundle, FILE *out) {
    _cleanup_(cJSON_Deletep) cJSON *left_alone = cJSON_CreateObject();
    Excerpt excerpt = {bundle, .left_alone = left_alone, .out = out};
    ProcessChoice choice = bundle->choice ? *bundle->choice : (ProcessChoice){};
    Places places;
    Reason why;

    if (bundle->choice && (choice_resolve_name(&choice, &why) < 0 ||
                           process_read(choice.pid, &excerpt.checked, NULL, &why) < 0))
        excerpt.checked = (Process){};

    places_find(&places);
    if (read_log(&places, survey_entry, &excerpt, &why) < 0 ||
        read_log(&places, write_entry, &excerpt, &why) < 0)
        reason_print(&why, out);
    else if (excerpt.total == 0)
        fputs("The log has no entries for this user.\n", out);
}

static void write_checks(const cJSON *original, FILE *out) {
    _cleanup_(cJSON_Deletep) cJSON *checks = cJSON_Duplicate(original, true);
    cJSON *process = NULL;

    FOREACH_JSON (check, checks) {
        const char *code = json_string(check, "code");

        if (json_is(check, "check", "process"))
            process = check;
        if (!means_left_alone(code))
            continue;

        /* The message quotes the matching ignore pattern, which may be the program's path. */
        cJSON_SetValuestring(cJSON_GetObjectItem(check, "message"),
                             reason_info(reason_from_name(code))->text);
        if (process)
            cJSON_SetValuestring(cJSON_GetObjectItem(process, "message"),
                                 "You may watch this process.");
    }
    checks_write(checks, out);
}

static int write_bundle_text(const Bundle *bundle, FILE *out, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *about = about_collect();
    _cleanup_(freep) char *system = about ? about_text(about, true) : NULL;
    _cleanup_(freep) char *text = NULL, *redacted = NULL;
    _cleanup_(secrets_clear) Secrets secrets = {};
    size_t size;
    FILE *draft = system ? open_memstream(&text, &size) : NULL;

    if (!draft)
        return reason_out_of_memory(why);
    fprintf(draft, BUNDLE_FIRST_LINE "\n%s\n== gfxmon doctor\n\n", system);
    write_checks(bundle->checks, draft);
    fprintf(draft, "\n== gfxmon log, the last %d entries at most\n\n", BUNDLE_ENTRIES);
    write_log(bundle, draft);

    if (fclose(draft) != 0 || secrets_add_people(&secrets, geteuid()) < 0 ||
        secrets_add_host(&secrets) < 0 || !(redacted = redact(text, &secrets)))
        return reason_out_of_memory(why);
    fputs(bundle->with_names ? text : redacted, out);
    return 0;
}

static int write_bundle(Destination *destination, const Bundle *bundle, Reason *why) {
    char escaped[PATH_MAX];

    if (write_bundle_text(bundle, destination->out, why) < 0 ||
        destination_finish(destination, why) < 0)
        return -ECANCELED;
    if (!destination->name)
        return 0;

    text_escape(escaped, sizeof(escaped), destination->name);
    fprintf(stderr, "Wrote %s, %s.\n", escaped,
            bundle->with_names
                ? "with the names of users, this host and the programs in your log"
                : "without user names, host name, home directories and other programs");
    return 0;
}

static int count_failures(const cJSON *checks) {
    int count = 0;

    FOREACH_JSON (check, checks)
        count += json_is(check, "status", CHECK_FAILED);
    return count;
}

int command_doctor(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *checks = cJSON_CreateArray();
    const char *word = invocation->operands[0], *name = invocation->bundle;
    _cleanup_(destination_clear) Destination destination = {};
    ProcessChoice choice;

    if (!checks)
        return reason_out_of_memory(why);
    if (word && choice_parse(&choice, word, why) < 0)
        return -ECANCELED;
    if (destination_create(&destination, name, BUNDLE_BEGINNING, why) < 0)
        return -ECANCELED;

    doctor_check(checks, word ? &choice : NULL);
    int failures = count_failures(checks);

    const Bundle bundle = {checks, word ? &choice : NULL, invocation->with_names};
    if (name && write_bundle(&destination, &bundle, why) < 0)
        return -ECANCELED;
    if (name && !destination.name)
        return EXIT_SUCCESS;

    if (!invocation->json)
        checks_write(checks, stdout);
    else if (json_write(TAKE(checks), stdout, why) < 0)
        return -ECANCELED;

    /* A user who asks for a bundle already knows that something is wrong, so failed checks do not
     * make the command fail. */
    return failures && !name ? EXIT_FAILURE : EXIT_SUCCESS;
}

int command_about(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *about = about_collect();

    if (about && invocation->json)
        return json_write(TAKE(about), stdout, why);

    _cleanup_(freep) char *text = about ? about_text(about, invocation->with_names) : NULL;
    if (!text)
        return reason_out_of_memory(why);
    fputs(text, stdout);
    return 0;
}
