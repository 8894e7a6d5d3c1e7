/* SPDX-License-Identifier: MIT */
#include "daemon/common/exposition.h"

static void write_label(const cJSON *label, FILE *out) {
    fprintf(out, "%s=\"", label->string);
    for (const char *c = cJSON_GetStringValue(label) ?: ""; *c; c++) {
        if (strchr("\\\"\n", *c))
            fputc('\\', out);
        fputc(*c == '\n' ? 'n' : *c, out);
    }
    fputc('"', out);
}

static void write_sample(const cJSON *sample, FILE *out) {
    const cJSON *labels = cJSON_GetObjectItem(sample, "labels");

    fputs(json_string(sample, "name"), out);
    FOREACH_JSON (label, labels) {
        fputc(label == labels->child ? '{' : ',', out);
        write_label(label, out);
        fputs(label->next ? "" : "}", out);
    }
    fprintf(out, " %.15g\n", json_number(sample, "value"));
}

void exposition_write(const cJSON *families, FILE *out) {
    FOREACH_JSON (family, families) {
        const char *name = json_string(family, "name");

        fprintf(out, "# HELP %s %s\n", name, json_string(family, "help"));
        fprintf(out, "# TYPE %s %s\n", name, json_string(family, "type"));
        FOREACH_JSON (sample, cJSON_GetObjectItem(family, "samples"))
            write_sample(sample, out);
    }
}
