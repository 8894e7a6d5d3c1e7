/* SPDX-License-Identifier: MIT */
#include "agent/report/entries.h"

#include <string.h>

void log_entry_write(char *fields[LOG_FIELD_COUNT], FILE *out) {
    fprintf(out, "%s %s %s", fields[LOG_FIELD_TIME], fields[LOG_FIELD_LEVEL],
            fields[LOG_FIELD_CODE]);
    if (strcmp(fields[LOG_FIELD_VIA], "-") != 0)
        fprintf(out, " (%s)", fields[LOG_FIELD_VIA]);
    if (strcmp(fields[LOG_FIELD_PID], "-") != 0)
        fprintf(out, " pid %s", fields[LOG_FIELD_PID]);
    if (strcmp(fields[LOG_FIELD_EXECUTABLE], "-") != 0)
        fprintf(out, " %s", fields[LOG_FIELD_EXECUTABLE]);
    fprintf(out, "\n  %s\n", fields[LOG_FIELD_MESSAGE]);
    if (strncmp(fields[LOG_FIELD_FIX], "Nothing.", strlen("Nothing.")) != 0)
        fprintf(out, "  Fix: %s\n", fields[LOG_FIELD_FIX]);
}

void checks_write(const cJSON *checks, FILE *out) {
    FOREACH_JSON (check, checks) {
        const char *code = json_string(check, "code");

        fprintf(out, "%-8s %-10s %s", json_string(check, "status"), json_string(check, "check"),
                json_string(check, "message"));
        if (code[0])
            fprintf(out, " [%s]\n%20sFix: %s", code, "", json_string(check, "fix"));
        fputc('\n', out);
    }
}
