/* SPDX-License-Identifier: MIT */
#include "daemon/metrics/state.h"

Tally *metrics_get_tally(Metrics *metrics, uid_t uid, const char *program) {
    Tally *tally;

    TAILQ_FOREACH (tally, &metrics->tallies, link)
        if (tally->uid == uid && strcmp(tally->program, program) == 0)
            return tally;
    if ((tally = calloc(1, sizeof(*tally)))) {
        tally->uid = uid;
        COPY_STRING(tally->program, program);
        TAILQ_INSERT_TAIL(&metrics->tallies, tally, link);
    }
    return tally;
}

void metrics_note_change(Metrics *metrics) {
    textfile_update(&metrics->file, metrics->stopped);
}

/* A frame rate lapses when its recorder falls silent, of which nothing else would tell. */
static cJSON *describe_for_file(void *data, bool *may_lapse) {
    const Metrics *metrics = data;
    const Account *account;

    TAILQ_FOREACH (account, &metrics->accounts, link)
        *may_lapse |= account_fps(account) > 0;
    return metrics_describe(metrics, EVERY_USER);
}

void metrics_count_failure(Metrics *metrics, uid_t uid, ReasonCode code) {
    Failures *found = NULL;

    if (reason_info(code)->level == LEVEL_INFO)
        return;
    FOREACH_ARRAY (failures, metrics->failures, metrics->failure_count)
        if (failures->uid == uid && failures->code == code)
            found = failures;
    if (found || (found = ARRAY_APPEND(metrics->failures, metrics->failure_count))) {
        *found = (Failures){uid, code, found->count + 1};
        metrics_note_change(metrics);
    }
}

void metrics_count_now(Metrics *metrics, uid_t uid) {
    Account *account;

    TAILQ_FOREACH (account, &metrics->accounts, link)
        if (is_among(account->digestion.uid, uid))
            account_count_now(account);
}

bool metrics_are_counted(const Metrics *metrics, uid_t uid) {
    const Account *account;

    TAILQ_FOREACH (account, &metrics->accounts, link)
        if (is_among(account->digestion.uid, uid) && account->digestion.busy)
            return false;
    return true;
}

static bool is_configured(const Rules *programs, const char *program) {
    FOREACH_ARRAY (rule, programs->items, programs->count)
        if (strcmp(rule->pattern, program) == 0)
            return true;
    return strcmp(program, OTHER_PROGRAMS) == 0;
}

/* The counts of a pattern that is gone go with it. Among the others they would look like a surge.
 */
void metrics_reconfigure(Metrics *metrics) {
    const Config *config = metrics->services->config;
    Account *account;

    if (metrics->started && !config->private)
        textfile_set_path(&metrics->file, config->metrics_file);
    TAILQ_FOREACH (account, &metrics->accounts, link)
        account_reconfigure(account);
    TAILQ_FOREACH_SAFE (tally, &metrics->tallies, link)
        if (!is_configured(&config->metrics_programs, tally->program)) {
            TAILQ_REMOVE(&metrics->tallies, tally, link);
            free(tally);
        }
    textfile_update(&metrics->file, true);
}

void metrics_start(Metrics *metrics) {
    metrics->started = true;
    metrics_reconfigure(metrics);
}

void metrics_stop(Metrics *metrics) {
    metrics->stopped = true;
    digester_stop(&metrics->digester);
    metrics_note_change(metrics);
}

Metrics *metrics_new(const Services *services) {
    Metrics *metrics = calloc(1, sizeof(*metrics));

    if (metrics) {
        *metrics = (Metrics){services, .file = {services, describe_for_file, metrics}};
        TAILQ_INIT(&metrics->tallies);
        TAILQ_INIT(&metrics->accounts);
        digester_init(&metrics->digester, services);
    }
    return metrics;
}

void metrics_free(Metrics *metrics) {
    if (!metrics)
        return;
    TAILQ_FOREACH_SAFE (account, &metrics->accounts, link)
        account_free(account);
    TAILQ_FOREACH_SAFE (tally, &metrics->tallies, link)
        free(tally);
    textfile_finish(&metrics->file);
    free(metrics->failures);
    free(metrics);
}

bool metrics_has_accounts(const Metrics *metrics) {
    return metrics && !TAILQ_EMPTY(&metrics->accounts);
}
