/* SPDX-License-Identifier: MIT */
#include "agent/isa/captured.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <regex.h>
#include <string.h>
#include <sys/mman.h>

#include "agent/capture/reader.h"
#include "daemon/common/text.h"

/* A capture can come from anyone, so only these of its build options are passed to the compiler. */
#define SAFE_OPTIONS                                                                                \
    "-@(D[a-zA-Z_]*|cl-@(std=CL[1-3].[0-2]|single-precision-constant|denorms-are-zero|opt-disable|" \
    "mad-enable|no-signed-zeros|unsafe-math-optimizations|finite-math-only|fast-relaxed-math|"      \
    "fp32-correctly-rounded-divide-sqrt|uniform-work-group-size))"

typedef struct Search {
    CapturedKernel *kernel;
    const char *word;
    unsigned matches;
    char all[400];
} Search;

static char *copy_raw(Reader *reader, int column) {
    const char *text = reader_raw_text(reader, column);

    return text[0] ? reader_check_memory(reader, strdup(text)) : NULL;
}

static void on_kernel(Reader *reader) {
    Search *search = reader->data;
    const char *name = reader_raw_text(reader, 1);
    int64_t id = reader_number(reader, 0);
    uint64_t number;

    text_list_add(search->all, sizeof(search->all), "%" PRId64 " %s", id, name);
    if (search->word && strcmp(search->word, name) != 0 &&
        !(text_to_number(search->word, INT32_MAX, &number) && (int64_t)number == id))
        return;
    if (search->matches++ == 0) {
        search->kernel->id = id;
        search->kernel->name = reader_copy_text(reader, 1);
        search->kernel->text = copy_raw(reader, 2);
        search->kernel->options = copy_raw(reader, 3);
    }
}

int captured_find(CapturedKernel *kernel, const char *capture, const char *word, Reason *why) {
    Search search = {kernel, word};

    *kernel = (CapturedKernel){capture, .file = -1};
    if (capture_query(capture,
                      "SELECT kernels.id, name, text, options FROM kernels LEFT JOIN programs ON "
                      "programs.id = program LEFT JOIN sources ON sources.id = source ORDER BY 1",
                      on_kernel, &search, why) < 0)
        return -ECANCELED;
    return search.matches == 1 ? 0
                               : reason_set(why, REASON_NO_SUCH_KERNEL, "its kernels are: %s",
                                            search.all[0] ? search.all : "none");
}

void captured_clear(CapturedKernel *kernel) {
    if (kernel->capture)
        closep(&kernel->file);
    free((void *)kernel->source.options);
    free(kernel->name);
    free(kernel->text);
    free(kernel->options);
    *kernel = (CapturedKernel){};
}

static int check_source(const CapturedKernel *kernel, Reason *why) {
    return kernel->text ? 0 : reason_set(why, REASON_NO_CODE, "the source of %s", kernel->name);
}

/* Removes each line continuation: a backslash, or its trigraph, before the end of a line. */
static void join_lines(char *text) {
    char *out = text;

    while (*text) {
        size_t length = *text == '\\' ? 1 : strncmp(text, "?\?/", 3) == 0 ? 3 : 0;
        char *end = text + length + (length ? strspn(text + length, " \t\f\v") : 0);

        if (length && (*end == '\n' || *end == '\r'))
            text = end + strspn(end, "\r\n");
        else
            *out++ = *text++;
    }
    *out = '\0';
}

/* Returns whether the source may include a file. C allows a comment between a # and its directive,
 * so the end of any comment is treated like a #. */
static bool names_files(const char *text) {
    _cleanup_(freep) char *joined = strdup(text);
    regex_t directive;

    if (!joined ||
        regcomp(&directive, "(#|%:|[?][?]=|[*]/)[^!-~]*(include|import|embed)(_next)?\\>",
                REG_EXTENDED | REG_NOSUB) != 0)
        return true;

    join_lines(joined);
    bool found = regexec(&directive, joined, 0, NULL, 0) == 0;
    regfree(&directive);
    return found;
}

/* Returns the next word without its double quotes, or NULL. */
static char *take_word(char **rest) {
    char *word = *rest + strspn(*rest, " "), *out = word, *at = word;
    bool is_quoted = false;

    if (!*word)
        return NULL;
    for (; *at && (is_quoted || *at != ' '); at++)
        if (*at == '"')
            is_quoted = !is_quoted;
        else
            *out++ = *at;
    *rest = at + (*at != '\0');
    *out = '\0';
    return word;
}

/* Splits @options in place, puts the safe ones into @words, and returns their number. */
static size_t choose_options(char *options, const char **words) {
    size_t count = 0;
    bool defines = false;

    for (char *word, *rest = options; (word = take_word(&rest));) {
        if (TAKE_AS(defines, strcmp(word, "-D") == 0) && fnmatch("[a-zA-Z_]*", word, 0) == 0) {
            words[count++] = "-D";
            words[count++] = word;
        } else if (fnmatch(SAFE_OPTIONS, word, FNM_EXTMATCH) == 0) {
            words[count++] = word;
        }
    }
    return count;
}

int captured_prepare(CapturedKernel *kernel, const char *const *options, size_t count,
                     Reason *why) {
    bool may_include = false;

    FOREACH_ARRAY (option, options, count)
        may_include |= strcmp(*option, "-I") == 0;
    if (check_source(kernel, why) < 0)
        return -ECANCELED;
    if (!may_include && names_files(kernel->text))
        return reason_set(why, REASON_COMPILE_FAILED,
                          "the source of %s includes files, which are read only if you give -I",
                          kernel->name);

    const char **words = calloc(strlen(kernel->options ?: "") + count + 1, sizeof(*words));
    kernel->source = (Source){kernel->path, words};
    if (!words)
        return reason_out_of_memory(why);
    if (kernel->options)
        kernel->source.option_count = choose_options(kernel->options, words);
    FOREACH_ARRAY (option, options, count)
        words[kernel->source.option_count++] = *option;

    kernel->file = memfd_create("kernel.cl", MFD_CLOEXEC);
    FORMAT(kernel->path, "/proc/%d/fd/%d", getpid(), kernel->file);
    if (dprintf(kernel->file, "#line 1 \"captured.cl\"\n%s\n", kernel->text) < 0)
        return reason_set_errno(why, REASON_OUT_OF_RESOURCES, errno, "copying the source");
    return 0;
}

typedef struct Listing {
    FILE *out;
    size_t lines;
} Listing;

static void on_line(Reader *reader) {
    Listing *listing = reader->data;

    text_write_lines(reader_raw_text(reader, 0), listing->out);
    fputc('\n', listing->out);
    listing->lines++;
}

/* PoCL loads a kernel's code just before it runs the kernel, so the time of loading tells apart
 * kernels that have the same name. */
static int write_listing(const CapturedKernel *kernel, FILE *out, Reason *why) {
    Listing listing = {out};
    char sql[1024];

    FORMAT(
        sql,
        "WITH namesakes AS (SELECT id, name FROM kernels WHERE name = "
        "  (SELECT name FROM kernels WHERE id = %" PRId64 ")) "
        "SELECT line FROM listings WHERE kernel IN (SELECT name FROM namesakes) AND time_ns IN "
        "  (SELECT time_ns FROM (SELECT DISTINCT time_ns FROM listings) AS loads "
        "   WHERE (SELECT count(*) FROM namesakes) = 1 OR (time_ns AND %" PRId64 " = "
        "     (SELECT kernel FROM commands JOIN timings USING (call) WHERE kernel IN "
        "      (SELECT id FROM namesakes) AND end_ns >= loads.time_ns ORDER BY end_ns LIMIT 1))) "
        "ORDER BY rowid",
        kernel->id, kernel->id);
    if (capture_query(kernel->capture, sql, on_line, &listing, why) < 0)
        return -ECANCELED;
    return listing.lines ? 0
                         : reason_set(why, REASON_NO_CODE, "the machine code of %s", kernel->name);
}

static int write_compiled(CapturedKernel *kernel, CodeView view, const char *target, FILE *out,
                          Reason *why) {
    static const char *const cpu_flags[] = {"--target=x86_64-linux-gnu", "-Wno-psabi", NULL};
    _cleanup_(analysis_clear) Analysis analysis = {target};

    if (!kernel->source.path && captured_prepare(kernel, NULL, 0, why) < 0)
        return -ECANCELED;
    kernel->source.wants_ir = view == VIEW_IR;
    if ((strcmp(target, CPU_TARGET) == 0
             ? analysis_compile(&analysis, &kernel->source, cpu_flags, why)
             : analysis_run(&analysis, &kernel->source, target, why)) < 0) {
        text_write_lines(analysis.messages ?: "", out);
        return -ECANCELED;
    }

    analysis_keep(&analysis, kernel->name);
    _cleanup_(freep) char *ir =
        view == VIEW_IR ? analysis_ir_of(&analysis, &(KernelFigures){kernel->name}) : NULL;
    const char *code = view == VIEW_IR ? ir : analysis.count ? analysis.kernels->assembly : NULL;
    if (!code)
        return reason_set(why, REASON_NO_KERNELS, "%s is missing when compiled for %s",
                          kernel->name, target);
    fprintf(out,
            "; Compiled by clang for %s from the captured source. A driver's code may differ.\n",
            target);
    text_write_lines(code, out);
    return 0;
}

int captured_write_code(CapturedKernel *kernel, CodeView view, const char *target, FILE *out,
                        Reason *why) {
    if (view == VIEW_ASSEMBLY && strcmp(target, CPU_TARGET) == 0)
        return write_listing(kernel, out, why);
    if (view != VIEW_SOURCE)
        return write_compiled(kernel, view, target, out, why);
    if (check_source(kernel, why) < 0)
        return -ECANCELED;
    text_write_lines(kernel->text, out);
    return 0;
}
