/* SPDX-License-Identifier: MIT */
/* doctor, and its bundle for a bug report. */
#include <string.h>

#include "agent/about/about.h"
#include "agent/about/redact.h"
#include "agent/cli/command.h"
#include "agent/client/doctor.h"
#include "agent/client/log-reader.h"
#include "agent/export/entries.h"
#include "agent/export/json.h"
#include "daemon/common/text.h"

#define BUNDLE_ENTRIES 50

typedef struct Recent {
    size_t skip, count;
    FILE *out; /* NULL while they are only counted */
} Recent;

static void on_entry(void *data, char *fields[LOG_FIELD_COUNT]) {
    Recent *recent = data;

    if (recent->count++ >= recent->skip && recent->out)
        log_entry_write(fields, recent->out);
}

static int read_log(const Places *places, Recent *recent, Reason *why) {
    _cleanup_(log_reader_close) LogReader reader;

    log_reader_init(&reader, places);
    return log_reader_read(&reader, on_entry, recent, why);
}

static void write_recent_log(FILE *out) {
    Recent all = {};
    Places places;
    Reason why;

    places_find(&places);
    if (read_log(&places, &all, &why) < 0 ||
        read_log(&places, &(Recent){all.count - MIN(all.count, BUNDLE_ENTRIES), .out = out}, &why) <
            0)
        reason_print(&why, out);
    else if (all.count == 0)
        fputs("It has no entry of this user's.\n", out);
}

static char *make_bundle(const cJSON *checks) {
    _cleanup_(cJSON_Deletep) cJSON *about = about_collect();
    _cleanup_(freep) char *text = NULL;
    size_t size;
    FILE *out = about ? open_memstream(&text, &size) : NULL;

    if (!out)
        return NULL;
    fputs("== gfxmon about\n\n", out);
    about_write(about, out);
    fputs("\n== gfxmon doctor\n\n", out);
    checks_write(checks, out);
    fprintf(out, "\n== gfxmon log, the last %d entries at most\n\n", BUNDLE_ENTRIES);
    write_recent_log(out);
    return fclose(out) == 0 ? redact_text(text) : NULL;
}

static int write_bundle(const cJSON *checks, FILE *out, const char *name, Reason *why) {
    _cleanup_(freep) char *bundle = make_bundle(checks);
    char escaped[PATH_MAX];

    if (!bundle)
        return reason_out_of_memory(why);
    if (fputs(bundle, out) < 0 || fflush(out) != 0)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", name);

    text_escape(escaped, sizeof(escaped), name);
    if (out != stdout)
        fprintf(
            stderr,
            "Wrote %s, without your user name, host name and home directory. It does name the programs in your log.\n",
            escaped);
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
    const char *word = invocation->words[0], *name = invocation->bundle;
    _cleanup_(fclosep) FILE *file = NULL;
    ProcessChoice choice;

    if (!checks)
        return reason_out_of_memory(why);
    if (word && choice_parse(&choice, word, why) < 0)
        return -ECANCELED;
    if (name && strcmp(name, "-") != 0 && !(file = fopen(name, "we")))
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", name);

    doctor_check(checks, word ? &choice : NULL);
    int failures = count_failures(checks);

    if (name && write_bundle(checks, file ?: stdout, name, why) < 0)
        return -ECANCELED;
    if (name && !file)
        return EXIT_SUCCESS;

    if (!invocation->json)
        checks_write(checks, stdout);
    else if (json_write(TAKE(checks), stdout, why) < 0)
        return -ECANCELED;

    /* Whoever asks for a bundle knows that something is wrong. */
    return failures && !name ? EXIT_FAILURE : EXIT_SUCCESS;
}
