/* SPDX-License-Identifier: MIT */
/* The command kernel compiles OpenCL C for several GPU targets, and shows each kernel's figures
 * with the targets side by side. */
#include <ctype.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

#include "agent/cli/bar.h"
#include "agent/cli/command.h"
#include "agent/client/finder.h"
#include "agent/isa/captured.h"
#include "agent/report/json.h"
#include "agent/report/table.h"
#include "daemon/common/text.h"

#define TARGETS_MAX 12
#define TARGET_SIZE 32
#define DEFAULT_TARGETS "gfx906,gfx1030"
#define DEFAULT_NVIDIA_TARGET "sm_86"
#define NAME_SIZE 1024

typedef struct Analyses {
    char targets[TARGETS_MAX][TARGET_SIZE];
    Analysis analyses[TARGETS_MAX];
    size_t count;
} Analyses;

#define FIGURE(member, label) \
    { #member, label, offsetof(KernelFigures, member) }

static const struct {
    const char *key, *label;
    size_t offset;
} figures[] = {
    FIGURE(vgprs, "Vector registers"),     FIGURE(sgprs, "Scalar registers"),
    FIGURE(agprs, "Matrix registers"),     FIGURE(scratch_bytes, "Scratch, bytes"),
    FIGURE(spill_bytes, "Spilled, bytes"), FIGURE(local_bytes, "Local memory, bytes"),
    FIGURE(code_bytes, "Code, bytes"),     FIGURE(wave_size, "Wave size"),
    FIGURE(occupancy, "Occupancy"),        FIGURE(max_occupancy, "  out of"),
};

static double figure_at(const KernelFigures *kernel, size_t offset) {
    return kernel ? *(const double *)((const char *)kernel + offset) : NAN;
}

static void analyses_clear(Analyses *all) {
    FOREACH_ARRAY (analysis, all->analyses, TARGETS_MAX)
        analysis_clear(analysis);
}

/* A message that is the same for several targets is printed only once. */
static int analyse(Analyses *all, const Source *source, const char *target, Reason *why) {
    Analysis *analysis = &all->analyses[all->count];
    bool is_repeated = false, problem_is_repeated = false;
    Bar bar;

    COPY_STRING(all->targets[all->count], target);
    bar_begin(&bar, "Compiling");
    int r = analysis_run(analysis, source, all->targets[all->count], why);
    bar_end(&bar);

    FOREACH_ARRAY (earlier, all->analyses, all->count) {
        is_repeated |= strcmp(earlier->messages ?: "", analysis->messages ?: "") == 0;
        problem_is_repeated |= earlier->cycles_problem.code == analysis->cycles_problem.code;
    }
    if (!is_repeated)
        text_write_lines(analysis->messages ?: "", stderr);
    if (analysis->cycles_problem.code && !problem_is_repeated)
        reason_print(&analysis->cycles_problem, stderr);
    all->count += r >= 0;
    return r;
}

/* The targets in @list are separated by commas or spaces. */
static int analyse_list(Analyses *all, const Source *source, const char *list, Reason *why) {
    while (*(list += strspn(list, ", "))) {
        size_t length = strcspn(list, ", ");
        char target[TARGET_SIZE];
        bool is_done = false;

        FORMAT(target, "%.*s", (int)length, list);
        list += length;
        for (char *letter = target; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        FOREACH_ARRAY (done, all->analyses, all->count)
            is_done |= strcmp(done->target, target) == 0;

        if (!is_done && all->count == TARGETS_MAX)
            return reason_set(why, REASON_UNKNOWN_TARGET,
                              "%s is one too many; at most %d targets can be shown", target,
                              TARGETS_MAX);
        if (!is_done && analyse(all, source, target, why) < 0)
            return -ECANCELED;
    }
    return 0;
}

static int analyse_all(Analyses *all, const Source *source, const WordList *targets, Reason *why) {
    FOREACH_ARRAY (list, targets->words, targets->count)
        if (analyse_list(all, source, *list, why) < 0)
            return -ECANCELED;
    if (all->count)
        return 0;
    if (analyse_list(all, source, DEFAULT_TARGETS, why) < 0)
        return -ECANCELED;

    /* The user did not ask for this target, so the command succeeds without it. */
    if (analyse(all, source, DEFAULT_NVIDIA_TARGET, why) < 0 &&
        why->code != REASON_COMPILER_MISSING)
        reason_print(why, stderr);
    return 0;
}

static int keep_only(Analyses *all, const char *name, Reason *why) {
    FOREACH_ARRAY (analysis, all->analyses, all->count) {
        analysis_keep(analysis, name);
        if (!analysis->count)
            return reason_set(why, REASON_NO_KERNELS, "%s is missing when compiled for %s", name,
                              analysis->target);
    }
    return 0;
}

static const KernelFigures *find_kernel(const Analysis *analysis, const char *name) {
    FOREACH_ARRAY (kernel, analysis->kernels, analysis->count)
        if (strcmp(kernel->name, name) == 0)
            return kernel;
    return NULL;
}

static void add_row(TextTable *table, const char *label, const double *row, size_t count) {
    bool has_any = false;

    FOREACH_ARRAY (figure, row, count)
        has_any |= !isnan(*figure);
    if (!has_any)
        return;

    table_add(table, "  %s", label);
    FOREACH_ARRAY (figure, row, count)
        table_add(table, isnan(*figure) ? "-" : "%.0f", *figure);
}

static void write_kernel(const Analyses *all, const char *name) {
    const KernelFigures *kernels[TARGETS_MAX];
    char alignments[TARGETS_MAX + 2] = "l", text[NAME_SIZE];
    _cleanup_(table_clear) TextTable table = {alignments};
    size_t count = all->count;
    double row[TARGETS_MAX];
    bool is_guessed = false;

    text_escape(text, sizeof(text), name);
    table_add(&table, "%s", text);
    for (size_t i = 0; i < count; i++) {
        kernels[i] = find_kernel(&all->analyses[i], name);
        is_guessed |= kernels[i] && kernels[i]->is_guessed;
        alignments[i + 1] = 'r';
        table_add(&table, "%s", all->targets[i]);
    }

    FOREACH_ARRAY (figure, figures, COUNT_OF(figures)) {
        for (size_t i = 0; i < count; i++)
            row[i] = figure_at(kernels[i], figure->offset);
        add_row(&table, figure->label, row, count);
    }
    table_add(&table, "    limited by");
    for (size_t i = 0; i < count; i++)
        table_add(&table, "%s", kernels[i] && kernels[i]->limit ? kernels[i]->limit : "-");

    for (int kind = -1; kind < MIX_KINDS; kind++) {
        for (size_t i = 0; i < count; i++)
            row[i] = !kernels[i] ? NAN
                                 : (double)(kind < 0 ? kernels[i]->mix.total
                                                     : kernels[i]->mix.counts[kind]);
        FORMAT(text, "  %s", kind < 0 ? "" : mix_names[kind]);
        add_row(&table, kind < 0 ? "Instructions" : text, row, count);
    }
    for (size_t i = 0; i < count; i++)
        row[i] = figure_at(kernels[i], offsetof(KernelFigures, issue_cycles));
    add_row(&table, "Issue cycles", row, count);

    table_write(&table, stdout);
    if (is_guessed)
        puts("  This kernel calls a recursive or undefined function, so its registers\n"
             "  and scratch are the compiler's guess.");
    putchar('\n');
}

static void write_analyses(const Analyses *all, const Invocation *invocation) {
    FOREACH_ARRAY (analysis, all->analyses, all->count)
        FOREACH_ARRAY (kernel, analysis->kernels, analysis->count) {
            const Analysis *first = all->analyses;

            while (!find_kernel(first, kernel->name))
                first++;
            if (first == analysis)
                write_kernel(all, kernel->name);
        }

    FOREACH_ARRAY (analysis, all->analyses, all->count)
        printf("Occupancy on %s is in %s.\n", analysis->target, analysis->occupancy_unit);
    puts("Each instruction is counted once, even in a loop. NVIDIA's are counted in the PTX.\n"
         "Issue cycles are llvm-mca's estimate for one wave to issue them all.\n"
         "That estimate leaves out memory stalls.");

    FOREACH_ARRAY (analysis, all->analyses, all->count) {
        if (invocation->ir) {
            printf("\nIR for %s:\n", analysis->target);
            text_write_lines(analysis->ir, stdout);
        }
        if (invocation->assembly) {
            printf("\nAssembly for %s:\n", analysis->target);
            text_write_lines(analysis->assembly, stdout);
        }
    }
}

static void fill_kernel(cJSON *object, const Analysis *analysis, const KernelFigures *kernel,
                        const Invocation *invocation) {
    _cleanup_(freep) char *ir = invocation->ir ? analysis_ir_of(analysis, kernel) : NULL;
    char name[NAME_SIZE];

    text_escape(name, sizeof(name), kernel->name);
    json_add_text(object, "name", name);
    json_add_text(object, "target", analysis->target);
    FOREACH_ARRAY (figure, figures, COUNT_OF(figures))
        json_add_figure(object, figure->key, figure_at(kernel, figure->offset));
    json_add_text(object, "occupancy_unit", analysis->occupancy_unit);
    json_add_text(object, "limited_by", kernel->limit ?: "");
    cJSON_AddBoolToObject(object, "guessed", kernel->is_guessed);
    json_add_figure(object, "issue_cycles", kernel->issue_cycles);

    cJSON *mix = cJSON_AddObjectToObject(object, "instructions");
    json_add_figure(mix, "total", (double)kernel->mix.total);
    for (MixKind kind = 0; kind < MIX_KINDS; kind++)
        json_add_figure(mix, mix_names[kind], (double)kernel->mix.counts[kind]);
    if (invocation->ir)
        json_add_text(object, "ir", ir ?: "");
    if (invocation->assembly)
        json_add_text(object, "assembly", kernel->assembly);
}

/* Returns 1 and sets @path if the first operand names a capture, or 0 if it names a source file. */
static int find_capture(const Invocation *invocation, char path[PATH_MAX], Reason *why) {
    const char *word = invocation->operands[0];
    CaptureHead head;

    if (invocation->operand_count > 1 || invocation->source)
        return finder_resolve(word, path, why) ?: 1;
    if (access(word, F_OK) == 0 || finder_resolve(word, path, why) < 0)
        snprintf(path, PATH_MAX, "%s", word);
    return capture_read_head(&head, path, why) >= 0;
}

/* Prints a captured kernel's source or its code for the CPU. There are no figures for either. */
static int show_code(const Invocation *invocation, CapturedKernel *kernel, Reason *why) {
    static const char *const keys[CODE_VIEWS] = {"source", "ir", "assembly"};
    const bool wanted[CODE_VIEWS] = {invocation->source, invocation->ir,
                                     invocation->assembly ||
                                         !(invocation->source || invocation->ir)};
    _cleanup_(cJSON_Deletep) cJSON *object = cJSON_CreateObject();

    json_add_text(object, "name", kernel->name);
    for (CodeView view = 0; view < CODE_VIEWS; view++) {
        _cleanup_(freep) char *text = NULL;
        size_t size;
        FILE *out = wanted[view] ? open_memstream(&text, &size) : NULL;

        if (!wanted[view])
            continue;

        int r = out ? captured_write_code(kernel, view, CPU_TARGET, out, why) : 0;
        if (!out || fclose(out) != 0)
            return reason_out_of_memory(why);
        if (r < 0 || !invocation->json)
            fputs(text, r < 0 ? stderr : stdout);
        if (r < 0)
            return r;
        json_add_text(object, keys[view], text);
    }
    return invocation->json ? json_write(TAKE(object), stdout, why) : 0;
}

int command_kernel(const Invocation *invocation, Reason *why) {
    _cleanup_(analyses_clear) Analyses all = {};
    _cleanup_(captured_clear) CapturedKernel captured = {};
    const WordList *options = &invocation->compiler_options, *targets = &invocation->targets;
    Source source = {invocation->operands[0], options->words, options->count};
    bool for_cpu = targets->count == 1 && strcasecmp(targets->words[0], CPU_TARGET) == 0;
    char path[PATH_MAX];

    if (invocation->source && targets->count && !for_cpu)
        return usage_error("kernel", "--source cannot be combined with a GPU as --target");

    int r = find_capture(invocation, path, why);
    if (r < 0 || (r > 0 && captured_find(&captured, path, invocation->operands[1], why) < 0))
        return -ECANCELED;
    if (r > 0) {
        bool only_code = invocation->source || for_cpu;

        if ((!only_code || invocation->ir) &&
            captured_prepare(&captured, options->words, options->count, why) < 0)
            return -ECANCELED;
        if (only_code)
            return show_code(invocation, &captured, why);
        source = captured.source;
    }

    source.wants_ir = invocation->ir;
    if (analyse_all(&all, &source, targets, why) < 0 ||
        (captured.name && keep_only(&all, captured.name, why) < 0))
        return -ECANCELED;
    if (!invocation->json) {
        write_analyses(&all, invocation);
        return 0;
    }

    cJSON *list = cJSON_CreateArray();
    FOREACH_ARRAY (analysis, all.analyses, all.count)
        FOREACH_ARRAY (kernel, analysis->kernels, analysis->count)
            fill_kernel(json_add_object(list), analysis, kernel, invocation);
    return json_write(list, stdout, why);
}
