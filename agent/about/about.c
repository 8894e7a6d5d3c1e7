/* SPDX-License-Identifier: MIT */
#include "agent/about/about.h"

#include <libgen.h>
#include <time.h>

#include "agent/about/facts.h"
#include "agent/about/parts.h"
#include "daemon/common/machine.h"
#include "daemon/common/paths.h"

#define DMI "/sys/class/dmi/id"
#define EFI "/sys/firmware/efi"
#define SECURE_BOOT EFI "/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

static void add_amount(cJSON *about, const char *key, int64_t amount) {
    fact_put(about, key, amount > 0 ? cJSON_CreateNumber((double)amount) : cJSON_CreateNull());
}

static void add_machine(cJSON *about) {
    Machine machine;

    machine_describe(&machine, "");
    fact_set(about, "os", machine.os);
    fact_set(about, "kernel", machine.linux_release);
    fact_set(about, "cpu", machine.cpu);
    add_amount(about, "cpus", machine.cpus);
    add_amount(about, "memory_mb", machine.memory_mb);
}

static void add_bios(cJSON *about) {
    cJSON *bios = cJSON_AddObjectToObject(about, "bios");
    struct tm day = {};
    char date[64];

    fact_read(bios, "vendor", DMI, "bios_vendor");
    fact_read(bios, "version", DMI, "bios_version");

    /* SMBIOS specifies mm/dd/yyyy. A date in any other form is shown unchanged. */
    machine_read_field(DMI, "bios_date", "", date, sizeof(date));
    if (strptime(date, "%m/%d/%Y", &day) && day.tm_year > 0)
        strftime(date, sizeof(date), "%F", &day);
    fact_set(bios, "date", date);
}

static cJSON *read_secure_boot(void) {
    _cleanup_(fclosep) FILE *file = fopen(SECURE_BOOT, "re");
    unsigned char variable[5]; /* four bytes of attributes, then the value */

    if (file && fread(variable, sizeof(variable), 1, file) == 1)
        return cJSON_CreateBool(variable[4] == 1);

    /* A machine without UEFI has no Secure Boot. But a container may hide all of /sys/firmware, so
     * another entry there must be visible. */
    if (access(EFI, F_OK) < 0 && access("/sys/firmware/acpi", F_OK) == 0)
        return cJSON_CreateFalse();
    return cJSON_CreateNull();
}

/* The GPUs are listed first, because a driver is not queried if that could wake a sleeping GPU. The
 * list of drivers then completes each GPU's entry. */
static void add_lists(cJSON *about) {
    cJSON *gpus = cJSON_AddArrayToObject(about, "gpus");
    cJSON *drivers = cJSON_AddArrayToObject(about, "vulkan_drivers");
    cJSON *layers = cJSON_AddArrayToObject(about, "vulkan_layers");
    cJSON *platforms = cJSON_AddArrayToObject(about, "opencl_platforms");
    cJSON *why_empty = cJSON_AddObjectToObject(about, "why_empty");

    if (!gpus || !drivers || !layers || !platforms)
        return;

    fact_set(why_empty, "gpus", gpus_list(gpus));
    fact_set(why_empty, "vulkan_drivers", vulkan_list_drivers(drivers, gpus));
    fact_set(why_empty, "vulkan_layers", vulkan_list_layers(layers));
    fact_set(why_empty, "opencl_platforms", opencl_list_platforms(platforms, gpus));
    FOREACH_JSON (gpu, gpus)
        drivers_describe(gpu, drivers);
}

cJSON *about_collect(void) {
    char daemon[PATH_MAX], lockdown[LOCKDOWN_SIZE];
    cJSON *about = cJSON_CreateObject();

    fact_set(about, "version", GFXMON_VERSION);
    fact_set(about, "install_directory",
             path_of_sibling(daemon, "gfxmond") == 0 ? dirname(daemon) : NULL);
    add_machine(about);
    add_bios(about);
    fact_put(about, "secure_boot", read_secure_boot());
    machine_read_lockdown("", lockdown);
    fact_set(about, "lockdown", lockdown);
    rights_describe(about, lockdown);
    add_lists(about);
    return about;
}
