/* SPDX-License-Identifier: MIT */
#include "daemon/base/rights.h"
#include "daemon/detect/naming.h"
#include "daemon/doctor/doctor.h"

static void check_program(cJSON *checks, const Config *config) {
    Services services = {config, .library_cache = library_cache_new(config)};
    Diagnosis diagnosis = {.sighting.pidfd = -1};
    Identity identity;

    reason_set_plain(&diagnosis.unwatched, REASON_DAEMON_NOT_RUNNING);
    if (!services.library_cache)
        reason_out_of_memory(&diagnosis.refusal);
    else if (sighting_take(&diagnosis.sighting, config->check_pid, &diagnosis.refusal) >= 0)
        rights_check(&diagnosis.refusal);
    if (!diagnosis.refusal.code) {
        naming_read(&diagnosis.sighting.process, &identity);
        policy_check_anti_cheat(&diagnosis.sighting.process, &identity, &diagnosis.unwatched);
    }
    diagnosis_finish(&diagnosis, &services, checks);
    library_cache_free(services.library_cache);
}

int doctor_print(const Config *config) {
    _cleanup_(cJSON_Deletep) cJSON *checks = cJSON_CreateArray();

    doctor_check_machine(checks, config);
    if (config->check_pid)
        check_program(checks, config);

    _cleanup_(freep) char *text = cJSON_PrintUnformatted(checks);
    return text && puts(text) >= 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
