/* SPDX-License-Identifier: MIT */
#include "daemon/common/machine.h"

#include <glob.h>
#include <string.h>

#include "daemon/common/macros.h"
#include "daemon/common/text.h"

void machine_read_field(const char *directory, const char *name, const char *key, char *out,
                        size_t size) {
    char path[PATH_MAX], line[512];

    out[0] = '\0';
    FORMAT(path, "%s/%s", directory, name);
    _cleanup_(fclosep) FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof(line), file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;

        char *value = line + strlen(key);
        value += strspn(value, " \t:=\"");
        value[strcspn(value, "\"\n")] = '\0';
        text_escape(out, size, value);
        return;
    }
}

/*
 * The pattern also matches connectors, such as card0-HDMI-A-1. They drop out, as they have no
 * driver.
 */
static void read_gpus(Machine *machine, const char *root) {
    _cleanup_(globfree) glob_t cards = {};
    char pattern[PATH_MAX];

    FORMAT(pattern, "%s/sys/class/drm/card[0-9]*/device", root);
    if (glob(pattern, 0, NULL, &cards) != 0)
        return;

    FOREACH_ARRAY (card, cards.gl_pathv, cards.gl_pathc) {
        char driver[64], id[16];

        machine_read_field(*card, "uevent", "DRIVER=", driver, sizeof(driver));
        machine_read_field(*card, "uevent", "PCI_ID=", id, sizeof(id));
        if (driver[0])
            text_list_add(machine->gpus, sizeof(machine->gpus), id[0] ? "%s (PCI %s)" : "%s",
                          driver, id);
    }
}

void machine_describe(Machine *machine, const char *root) {
    char memory_kb[32];

    *machine = (Machine){.cpus = sysconf(_SC_NPROCESSORS_ONLN)};
    machine_read_field(root, "etc/os-release", "PRETTY_NAME", machine->os, sizeof(machine->os));
    machine_read_field(root, "proc/sys/kernel/osrelease", "", machine->linux_release,
                       sizeof(machine->linux_release));
    machine_read_field(root, "proc/cpuinfo", "model name", machine->cpu, sizeof(machine->cpu));
    machine_read_field(root, "proc/meminfo", "MemTotal", memory_kb, sizeof(memory_kb));
    machine->memory_mb = strtoll(memory_kb, NULL, 10) / 1024;
    read_gpus(machine, root);
}

void machine_read_lockdown(const char *root, char mode[LOCKDOWN_SIZE]) {
    char modes[128];

    machine_read_field(root, "sys/kernel/security/lockdown", "", modes, sizeof(modes));
    if (sscanf(strchr(modes, '[') ?: "", "[%31[a-z]", mode) != 1)
        mode[0] = '\0';
}
