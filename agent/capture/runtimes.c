/* SPDX-License-Identifier: MIT */
#include "agent/capture/runtimes.h"

#include <string.h>

#include "agent/capture/reader.h"

const UsedRuntime *runtimes_find(const UsedRuntimes *runtimes, const char *name) {
    FOREACH_ARRAY (runtime, runtimes->list, runtimes->count)
        if (strcmp(runtime->name, name) == 0)
            return runtime;
    return NULL;
}

static void on_runtime(Reader *reader) {
    UsedRuntimes *runtimes = &reader->capture->runtimes;

    if (runtimes->count == USED_RUNTIMES_MAX)
        return;

    UsedRuntime *runtime = &runtimes->list[runtimes->count++];
    READER_TEXT(runtime->name, reader, 0);
    READER_TEXT(runtime->version, reader, 1);
}

/* Java and ITT are in the table under their names as APIs, and ITT is no language's runtime. */
void runtimes_read(Reader *reader) {
    reader_query(reader,
                 "SELECT iif(api = 'jvm', '" RUNTIME_JAVA "', api), version FROM runtimes "
                 "WHERE api != 'itt' ORDER BY 1",
                 on_runtime);
}
