/* SPDX-License-Identifier: MIT */
/* Owns the tallies and the accounts, and follows the configuration. */
#include <signal.h>

#include "daemon/metrics/metrics-private.h"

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

void metrics_count_failure(Metrics *metrics, uid_t uid, ReasonCode code) {
    Tally *tally;

    if (reason_info(code)->level > LEVEL_INFO &&
        (tally = metrics_get_tally(metrics, uid, OTHER_PROGRAMS))) {
        tally->failures[code]++;
        textfile_update(metrics, false);
    }
}

void metrics_count_now(Metrics *metrics, uid_t uid) {
    Account *account;

    TAILQ_FOREACH (account, &metrics->accounts, link)
        if (uid_is_among(account->uid, uid))
            account_count_now(account);
}

bool metrics_are_counted(const Metrics *metrics, uid_t uid) {
    const Account *account;

    TAILQ_FOREACH (account, &metrics->accounts, link)
        if (uid_is_among(account->uid, uid) && account->is_queued)
            return false;
    return true;
}

static bool is_configured(const Rules *programs, const char *program) {
    FOREACH_ARRAY (rule, programs->items, programs->count)
        if (strcmp(rule->pattern, program) == 0)
            return true;
    return strcmp(program, OTHER_PROGRAMS) == 0;
}

/* The counts of a pattern that has been removed are dropped. Added to OTHER_PROGRAMS, they would
 * look like a surge. */
void metrics_reconfigure(Metrics *metrics) {
    const Config *config = metrics->services->config;
    Account *account;

    metrics->file.failing = false;
    if (metrics->started && !config->private)
        COPY_STRING(metrics->file.path, config->metrics_file);
    TAILQ_FOREACH (account, &metrics->accounts, link)
        account_reconfigure(account);
    TAILQ_FOREACH_SAFE (tally, &metrics->tallies, link)
        if (!is_configured(&config->metrics_programs, tally->program)) {
            TAILQ_REMOVE(&metrics->tallies, tally, link);
            free(tally);
        }
    textfile_update(metrics, true);
}

void metrics_start(Metrics *metrics) {
    metrics->started = true;
    metrics_reconfigure(metrics);
}

/* A running gfxmon-digest is killed, and SQLite rolls back what it has half written. */
void metrics_stop(Metrics *metrics) {
    const Account *account;

    metrics->stopped = true;
    TAILQ_FOREACH (account, &metrics->digest_queue, queue_link)
        if (account->child)
            kill(account->pid, SIGKILL);
    textfile_update(metrics, true);
}

Metrics *metrics_new(const Services *services) {
    Metrics *metrics = calloc(1, sizeof(*metrics));

    if (metrics) {
        metrics->services = services;
        TAILQ_INIT(&metrics->tallies);
        TAILQ_INIT(&metrics->accounts);
        TAILQ_INIT(&metrics->digest_queue);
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
    sd_event_source_disable_unref(metrics->file.timer);
    free(metrics);
}

bool metrics_has_accounts(const Metrics *metrics) {
    return metrics && !TAILQ_EMPTY(&metrics->accounts);
}
