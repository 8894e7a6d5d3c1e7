/* SPDX-License-Identifier: MIT */
#include "agent/export/minutes.h"

#include "agent/export/query.h"

#define NAME_IN(table, column, id) "(SELECT " column " FROM main." table " WHERE id = " id ")"
#define OF(kinds) "kind IN ('" kinds "')"
#define OR "', '"
#define OF_SURFACE \
    OF(MINUTES_FRAMES OR MINUTES_FREEZES OR MINUTES_STARTUP OR MINUTES_IDLE OR MINUTES_PAUSES)
#define OF_FUNCTION OF(MINUTES_CALLS OR MINUTES_ERRORS)
#define OF_ANNOTATION OF(MINUTES_TASKS OR MINUTES_GAUGE)
#define OF_VALUES OF(MINUTES_GAUGE OR MINUTES_GPU)
#define OF_COMMANDS OF(MINUTES_KERNEL OR MINUTES_LAUNCHES OR MINUTES_TRANSFERS)

/* clang-format off */
#define QUERY \
    "SELECT minute, kind, iif(" OF_ANNOTATION " OR " OF_FUNCTION " OR " OF_VALUES ", NULL, " \
    "nullif(subject, 0)), CASE" \
    " WHEN " OF_SURFACE " THEN " NAME_IN("surfaces", "ifnull(domain, api)", "subject") \
    " WHEN " OF_FUNCTION " THEN " NAME_IN("api_functions", "name", "subject") \
    " WHEN " OF_ANNOTATION " THEN " NAME_IN("names", "name", "subject") \
    " WHEN " OF(MINUTES_KERNEL) " THEN " NAME_IN("kernels", "name", "subject") \
    " WHEN " OF(MINUTES_GPU) " THEN subject END, " \
    "iif(" OF_ANNOTATION ", " NAME_IN("names", "name", "scope") ", scope), count, " \
    "timed, iif(timed, total, NULL), iif(timed, most, NULL), " \
    "iif(" OF_COMMANDS ", iif(timed, iif(bounded, 'upper-bound', 'device'), 'none'), NULL), " \
    "iif(" OF(MINUTES_TRANSFERS) ", bytes, NULL), iif(" OF(MINUTES_GAPS) ", total, NULL), " \
    "iif(" OF(MINUTES_USAGE) ", 100 * total / measured, NULL), " \
    "iif(" OF(MINUTES_USAGE) ", nullif(most, 0) / 1048576, NULL), " \
    "iif(" OF_VALUES ", least, NULL), iif(" OF_VALUES ", total / count, NULL), " \
    "iif(" OF_VALUES ", most, NULL) " \
    "FROM (SELECT *, iif(" OF(MINUTES_USAGE) ", NULL, measured) AS timed FROM minutes) " \
    "ORDER BY minute, kind, subject, scope"
/* clang-format on */

int minutes_export(const Capture *capture, bool json, FILE *out, Reason *why) {
    static const QueryExport table = {
        "minute,kind,id,name,scope,count,timed,total_ms,max_ms,timing,bytes,lost_events,"
        "cpu_percent,peak_memory_mb,min,mean,max",
        "ntnttnnddtrnrrrrr", QUERY};

    return query_export(&table, capture, json, out, why);
}
