/* SPDX-License-Identifier: MIT */
#include "agent/symbolize/lookup.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "agent/base/spawn.h"
#include "daemon/common/binary/memory.h"
#include "daemon/common/binary/pe-names.h"
#include "daemon/common/plain-file.h"
#include "daemon/common/sandbox.h"
#include "daemon/common/text.h"

#define SECONDS_MAX 300

#define DAMAGED "it is damaged"

typedef struct Job {
    const TreeModule *module;
    const DebugFile *file, *shared;
    char *problem; /* a clause, in memory that the child can write to */
} Job;

/* For each location the child writes the number of calls as a byte. Each call is then this,
 * followed by its two texts. */
typedef struct SentCall {
    int32_t line;
    uint16_t function_length, file_length;
} SentCall;

static void confine(void) {
    static const int syscalls[] = {SANDBOX_OPEN_TO_READ, SYS_readlink, SYS_stat, SYS_lstat,
                                   SYS_access,           SYS_sysinfo};

#ifndef __SANITIZE_ADDRESS__
    rlim_t memory = (rlim_t)sysconf(_SC_PHYS_PAGES) * PAGE_BYTES / 4 * 3;
    setrlimit(RLIMIT_DATA, &(struct rlimit){memory, memory});
#endif
    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    alarm(SECONDS_MAX);
    sandbox_narrow(syscalls, COUNT_OF(syscalls));
}

static void write_calls(const TreeModule *module, CallFinder *find_calls, void *source) {
    FOREACH_ARRAY (location, module->locations, module->location_count) {
        SourceCall calls[SOURCE_CALLS_MAX];
        size_t count = find_calls(source, location->address, calls);

        putchar((int)count);
        FOREACH_ARRAY (call, calls, count) {
            SentCall head = {call->line, strnlen(call->function, ROW_TEXT_SIZE - 1),
                             strnlen(call->file ?: "", PATH_MAX - 1)};

            fwrite(&head, sizeof(head), 1, stdout);
            fwrite(call->function, 1, head.function_length, stdout);
            fwrite(call->file ?: "", 1, head.file_length, stdout);
            free(call->function);
        }
    }
}

/* Without a file from us, libdw opens the path that @dwarf names, and does not check its id. */
static bool attach_shared(Dwarf *dwarf, const char *build_id, const DebugFile *shared) {
    char id[BUILD_ID_SIZE];

    if (shared)
        dwarf_setalt(dwarf,
                     dwarf_begin(plain_file_open(open(shared->path, AS_HANDLE)), DWARF_C_READ));
    return symbols_write_build_id(id, sizeof(id), &(Image){dwarf_getelf(dwarf_getalt(dwarf))}) &&
           strcmp(id, build_id) == 0;
}

static void complain(const Job *job, const char *clause, const char *more) {
    snprintf(job->problem, REASON_MESSAGE_SIZE, "%s%s", clause, more);
}

/* These readers check the id again, because a build may have replaced the file since it was listed.
 */
static void read_elf(const Job *job, int fd) {
    const DebugFile *file = job->file;
    char id[BUILD_ID_SIZE];
    Symbols symbols;
    Image image;

    if (!image_open(&image, fd) || !symbols_write_build_id(id, sizeof(id), &image) ||
        strcmp(id, file->build_id) != 0)
        return complain(job, DAMAGED, "");
    symbols_init(&symbols, &image);

    Dwarf *dwarf = symbols_open_dwarf(&symbols);
    if (file->richness & HAS_LINES && !dwarf)
        complain(job, "libdw cannot read its DWARF: ", dwfl_errmsg(-1));
    else if (dwarf && file->shared_id && !attach_shared(dwarf, file->shared_id, job->shared))
        complain(job, "its lines need the dwz file with the build id ", file->shared_id);
    symbols.debug_info_read = job->problem[0];
    write_calls(job->module, symbols_find_calls, &symbols);
}

static void read_pdb(const Job *job, int fd) {
    const char *obstacle = DAMAGED;
    char id[PDB_ID_SIZE];
    Pdb *pdb = pdb_read_id(fd, id) && strcmp(id, job->file->build_id) == 0 ? pdb_open(fd, &obstacle)
                                                                           : NULL;

    if (!pdb)
        return complain(job, obstacle, "");
    write_calls(job->module, pdb_find_calls, pdb);
}

static void read_pe(const Job *job, int fd) {
    char id[PDB_ID_SIZE] = "";
    PeNames names;
    Pe pe;

    if (pe_open(&pe, fd))
        pdb_write_id(id, &pe);
    if (strcmp(id, job->file->build_id) != 0)
        return complain(job, DAMAGED, "");
    pe_names_init(&names, &pe, -1);
    write_calls(job->module, pe_names_find_calls, &names);
}

/* Returns whether the child has come to its end. */
static bool run_child(const Job *job, int output) {
    static void (*const readers[])(const Job *, int) = {
        [DEBUG_ELF] = read_elf, [DEBUG_PDB] = read_pdb, [DEBUG_PE] = read_pe};
    pid_t pid = spawn_fork(&(Spawn){{-1, output, -1}, 3, .death_signal = SIGKILL});
    int status;

    if (pid == 0) {
        int fd = plain_file_open(open(job->file->path, AS_HANDLE));

        confine();
        readers[job->file->format](job, fd);
        _exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    return pid > 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0;
}

static char *read_text(FILE *in, size_t length, size_t size) {
    char raw[PATH_MAX], text[PATH_MAX];

    raw[fread(raw, 1, MIN(length, sizeof(raw) - 1), in)] = '\0';
    text_escape(text, size, raw);
    return must(strdup(text));
}

static void location_clear(Location *location) {
    FOREACH_ARRAY (call, location->calls, location->count) {
        free(call->function);
        free((char *)call->file);
    }
    free(location->calls);
}

/* Returns whether the file knows the location. */
static bool read_location(Location *location, FILE *in) {
    _cleanup_(location_clear) Location found = {location->address};
    int count = getc(in);
    SentCall head;

    while (count-- > 0 && found.count < SOURCE_CALLS_MAX && fread(&head, sizeof(head), 1, in)) {
        SourceCall *call = must(ARRAY_APPEND(found.calls, found.count));

        call->function = read_text(in, head.function_length, ROW_TEXT_SIZE);
        call->file = read_text(in, head.file_length, PATH_MAX);
        call->line = MAX(head.line, 0);
    }
    if (!found.count)
        return false;
    if (!location->count || (!location->calls->line && found.calls->line))
        found = TAKE_AS(*location, found);
    return true;
}

size_t lookup_run(TreeModule *module, const DebugFile *file, const DebugFile *shared, Reason *why) {
    _cleanup_(fclosep) FILE *answers = must(fdopen(memfd_create("calls", MFD_CLOEXEC), "r"));
    Job job = {module, file, shared,
               mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)};
    size_t known = 0;

    if (job.problem == MAP_FAILED)
        must(NULL);
    if (run_child(&job, fileno(answers))) {
        rewind(answers);
        FOREACH_ARRAY (location, module->locations, module->location_count)
            known += read_location(location, answers);
    } else {
        complain(&job, "it is damaged, or takes too much memory or time", "");
    }

    if (!known && !job.problem[0])
        complain(&job, "it has a name for none of the addresses", "");
    if (job.problem[0])
        reason_set(why, REASON_DEBUG_FILE_UNUSABLE, "%s (%.*s)", file->path, REASON_MESSAGE_SIZE,
                   job.problem);
    munmap(job.problem, PAGE_BYTES);
    return known;
}
