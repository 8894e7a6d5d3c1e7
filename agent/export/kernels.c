/* SPDX-License-Identifier: MIT */
#include "agent/export/kernels.h"

#include "agent/export/query.h"

#define HEADING                                                                                     \
    "kernel,name,api,call,queue,launches,time_ns,duration_ms,timing,global_size,local_size,groups," \
    "local_memory_bytes"
#define SORTS "nttnnnndttttn"

#define QUERY                                                                                \
    "SELECT kernels.id, name, api, call, queue, ifnull(count, launches), "                   \
    "ifnull(timings.start_ns, calls.start_ns), timings.end_ns - timings.start_ns, "          \
    "ifnull(timing, 'none'), global_size, local_size, groups, bytes "                        \
    "FROM kernels LEFT JOIN commands ON kernel = kernels.id LEFT JOIN timings USING (call) " \
    "LEFT JOIN calls ON calls.id = call WHERE call NOT NULL OR kernels.id NOT IN "           \
    "(SELECT subject FROM minutes WHERE kind = '" MINUTES_KERNEL "') ORDER BY call, kernels.id"

int kernels_export(const Capture *capture, bool json, FILE *out, Reason *why) {
    return query_export(&(QueryExport){HEADING, SORTS, QUERY}, capture, json, out, why);
}
