/* SPDX-License-Identifier: MIT */
#include "agent/cli/programs.h"

#include <math.h>
#include <string.h>

#include "agent/report/json.h"
#include "agent/report/table.h"
#include "daemon/common/text.h"

#define SPARK_STEPS_MIN 8
#define SPARK_STEPS_MAX 48

/* What a row takes besides its name and its sparkline. */
#define FIXED_COLUMNS 44

/* A name may take this much of the sparkline's room. */
#define NAME_BYTES_MIN 16

static void add_apis(TextTable *table, const cJSON *apis) {
    char list[API_LIST_SIZE] = "";

    for (const cJSON *api = apis ? apis->child : NULL; api; api = api->next)
        snprintf(list + strlen(list), sizeof(list) - strlen(list), "%s%s", list[0] ? "," : "",
                 cJSON_GetStringValue(api) ?: "");
    table_add(table, "%s", list[0] ? list : "-");
}

/* Each bar is the longest frame of its time, against the longest of all, which stands before them.
 */
static void add_sparkline(TextTable *table, const cJSON *recent, int steps) {
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const cJSON *first = cJSON_GetArrayItem(recent, MAX(cJSON_GetArraySize(recent) - steps, 0));
    char line[SPARK_STEPS_MAX * sizeof("█")] = "", *end = line;
    double worst = 0;

    for (const cJSON *step = first; step; step = step->next)
        worst = fmax(worst, step->valuedouble);
    for (const cJSON *step = first; step && worst > 0; step = step->next)
        end = stpcpy(end, bars[(int)ceil(8 * fmax(step->valuedouble, 0) / worst)]);

    if (worst > 0)
        table_add(table, "%.1f", worst);
    else
        table_add(table, "-");
    table_add(table, "%s", line);
}

static void write_table(const cJSON *programs, int columns, FILE *out) {
    _cleanup_(table_clear) TextTable table = {columns ? "rllrrrl" : "rllrrrll"};
    int name_bytes =
        columns ? MAX(columns - FIXED_COLUMNS - SPARK_STEPS_MAX, NAME_BYTES_MIN) : INT_MAX;
    int steps = SPARK_STEPS_MAX;

    for (const cJSON *program = programs->child; program; program = program->next)
        steps = MIN(steps, columns - FIXED_COLUMNS -
                               MIN(text_width(json_string(program, "name")), name_bytes));

    table_add_heading(&table, columns ? "PID NAME API FRAMES FPS MAX-MS FRAME-TIMES"
                                      : "PID NAME API FRAMES FPS LAUNCHES VIA STATE");
    for (const cJSON *program = programs->child; program; program = program->next) {
        const char *code = json_string(program, "code"), *via = json_string(program, "via");
        const cJSON *recent = cJSON_GetObjectItem(program, "recent_ms");
        double launches = json_number(program, "launches");
        char name[PROCESS_NAME_SIZE];

        table_add(&table, "%.0f", json_number(program, "pid"));
        text_escape(name, MIN(name_bytes, PROCESS_NAME_SIZE - 1) + 1, json_string(program, "name"));
        table_add(&table, "%s", name);
        add_apis(&table, cJSON_GetObjectItem(program, "apis"));
        table_add(&table, code[0] ? "-" : "%.0f", json_number(program, "frames"));
        table_add(&table, recent ? "%.1f" : "-", json_number(program, "fps"));

        if (columns && recent) {
            add_sparkline(&table, recent, MAX(steps, SPARK_STEPS_MIN));
            continue;
        }
        if (!columns)
            table_add(&table, code[0] ? "-" : "%.0f", launches);
        table_add(&table, "%s", via[0] && !columns ? via : "-");
        if (code[0])
            table_add(&table, "unwatched: %s", code);
        else if (json_is(program, "state", "counting"))
            table_add(&table, "only counted: DESKTOP_PROGRAM");
        else if (columns && launches)
            table_add(&table, "%s", WORK_WORDS(0, launches));
        else
            table_add(&table, "%s",
                      recent || launches ? "recording" : "waiting for a frame or a launch");
    }
    table_write(&table, out);
}

/* The bus leaves out what it does not know, where JSON has null. */
static void add_nulls(cJSON *programs) {
    static const char *const keys[] = {
        "via",       "id",   "path",    "run", "frames",       "lost_events", "fps",
        "recent_ms", "code", "message", "fix", "steam_app_id", "flatpak_id",  "launches"};

    for (cJSON *program = programs->child; program; program = program->next)
        FOREACH_ARRAY (key, keys, COUNT_OF(keys))
            if (!cJSON_HasObjectItem(program, *key))
                cJSON_AddNullToObject(program, *key);
}

int programs_show(Link *link, bool json, int columns, FILE *out, FILE *messages, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *programs = NULL;

    if (link_call(link, "ListPrograms", &programs, why) < 0)
        return -ECANCELED;

    if (json) {
        add_nulls(programs);
        return json_write(TAKE(programs), out, why);
    }
    if (programs->child)
        write_table(programs, columns, out);
    else
        fputs("None of your programs has a graphics or compute driver loaded.\n", messages);
    return 0;
}
