/* SPDX-License-Identifier: MIT */
#include "daemon/doctor/doctor.h"
#include "daemon/rights.h"

static void check_program(cJSON *checks, const Config *config) {
    Services services = {config, .census = census_new(config)};
    Diagnosis diagnosis = {.sighting.pidfd = -1};

    reason_set_plain(&diagnosis.unwatched, REASON_DAEMON_NOT_RUNNING);
    if (!services.census)
        reason_out_of_memory(&diagnosis.refusal);
    else if (sighting_take(&diagnosis.sighting, config->check_pid, &diagnosis.refusal) >= 0)
        rights_check(&diagnosis.refusal);
    diagnosis_finish(&diagnosis, &services, checks);
    census_free(services.census);
}

int doctor_print(Config *config) {
    _cleanup_(cJSON_Deletep) cJSON *checks = cJSON_CreateArray();
    Reason why;

    doctor_check_machine(checks);
    if (config_read(config, &why) < 0)
        checks_add_reason(checks, "configuration", CHECK_FAILED, &why);
    if (config->check_pid)
        check_program(checks, config);
    config_finish(config);

    _cleanup_(freep) char *text = cJSON_PrintUnformatted(checks);
    return text && puts(text) >= 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
