/* SPDX-License-Identifier: MIT */
#include "daemon/base/cpus.h"

#include "daemon/common/macros.h"

/* The file lists numbers and ranges, as in "0-3,6". */
int cpu_list_read_online(CpuList *list) {
    _cleanup_(fclosep) FILE *file = fopen("/sys/devices/system/cpu/online", "re");
    int first, last, numbers;

    *list = (CpuList){};
    if (!file)
        return -errno;
    while ((numbers = fscanf(file, "%d-%d", &first, &last)) > 0) {
        for (int cpu = first; cpu <= (numbers == 2 ? last : first); cpu++) {
            int *place = ARRAY_APPEND(list->cpus, list->count);

            if (!place)
                return -ENOMEM;
            *place = cpu;
        }
        fgetc(file);
    }
    return list->count ? 0 : -ENODATA;
}

void cpu_list_clear(CpuList *list) {
    free(list->cpus);
    *list = (CpuList){};
}
