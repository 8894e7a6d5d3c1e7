/* SPDX-License-Identifier: MIT */
#include "agent/cli/options.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "agent/analysis/estimate.h"
#include "daemon/common/text.h"
#include "include/bus-names.h"

const struct option long_options[] = {
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {"count", required_argument, NULL, 'n'},
    {"duration", required_argument, NULL, 'd'},
    {"background", no_argument, NULL, 'b'},
    {"output", required_argument, NULL, 'o'},
    {"env", required_argument, NULL, 'e'},
    {"cwd", required_argument, NULL, 'c'},
    {"format", required_argument, NULL, 'F'},
    {"pid", required_argument, NULL, 'p'},
    {"follow", no_argument, NULL, 'f'},
    {"env-file", required_argument, NULL, 'E'},
    {"force", no_argument, NULL, 'R'},
    {"bundle", required_argument, NULL, 'B'},
    {"counters", required_argument, NULL, 'C'},
    {"counter", required_argument, NULL, 'K'},
    {"by", required_argument, NULL, 'y'},
    {"top-down", no_argument, NULL, 'T'},
    {"bottom-up", no_argument, NULL, 'U'},
    {"slow", no_argument, NULL, 's'},
    {"fast", no_argument, NULL, 'S'},
    {"domain", required_argument, NULL, 'm'},
    {"from", required_argument, NULL, 'A'},
    {"to", required_argument, NULL, 'Z'},
    {"frame", required_argument, NULL, 'r'},
    {"thread", required_argument, NULL, 't'},
    {"define", required_argument, NULL, 'D'},
    {"include", required_argument, NULL, 'I'},
    {"build-option", required_argument, NULL, 'O'},
    {"target", required_argument, NULL, 'g'},
    {"source", no_argument, NULL, 'u'},
    {"ir", no_argument, NULL, 'J'},
    {"assembly", no_argument, NULL, 'a'},
    {"grep", required_argument, NULL, 'G'},
    {"ignore-case", no_argument, NULL, 'i'},
    {"kernels", no_argument, NULL, 'k'},
    {"transfers", no_argument, NULL, 'x'},
    {"failed", no_argument, NULL, 'X'},
    {"html", required_argument, NULL, 'H'},
    {"metric", required_argument, NULL, 'M'},
    {"warmup", required_argument, NULL, 'W'},
    {"fail-if-slower", required_argument, NULL, 'L'},
    {"forget", no_argument, NULL, 'Q'},
    {"yes", no_argument, NULL, 'Y'},
    {"with-names", no_argument, NULL, 'N'},
    {},
};

static bool parse_seconds(const char *text, double *seconds) {
    char *end;

    *seconds = strtod(text, &end);
    return end > text && !*end && *seconds >= 0 && *seconds <= MONITOR_DURATION_MAX;
}

static const char *set_view_option(Invocation *invocation, int letter, const char *value) {
    uint64_t number = 0;

    switch (letter) {
    case 'T':
        invocation->top_down = true;
        return NULL;
    case 'U':
        invocation->bottom_up = true;
        return NULL;
    case 's':
        invocation->slow = true;
        return NULL;
    case 'S':
        invocation->fast = true;
        return NULL;
    case 'm':
        invocation->domain = value;
        return NULL;
    case 't':
        invocation->thread = value;
        return NULL;
    case 'y':
        invocation->by = name_find(grouping_names, GROUPINGS, value, GROUPINGS);
        return invocation->by < GROUPINGS ? NULL
                                          : "--by takes function, module, thread, domain or frame";
    case 'K':
        invocation->counter = name_find(counter_names, COUNTER_COUNT, value, COUNTER_COUNT);
        return invocation->counter < COUNTER_COUNT ? NULL
                                                   : "--counter takes one of " COUNTERS_WORDS;
    default:
        if (!text_to_number(value, INT32_MAX, &number))
            return "--frame takes a frame's number";
        invocation->frame = (long)number;
        return NULL;
    }
}

static const char *set_report_option(Invocation *invocation, int letter, const char *value) {
    Part *part = &invocation->part;
    char *end;

    switch (letter) {
    case 'A':
        return parse_seconds(value, &part->from_s) ? NULL
                                                   : "--from takes seconds, such as 10 or 0.5";
    case 'Z':
        return parse_seconds(value, &part->to_s) && part->to_s > 0
                   ? NULL
                   : "--to takes seconds above 0, such as 10 or 0.5";
    case 'W':
        return parse_seconds(value, &part->warmup_s) ? NULL
                                                     : "--warmup takes seconds, such as 10 or 0.5";
    case 'H':
        invocation->html = value;
        return value[0] ? NULL : "--html takes a file's name, or - for standard output";
    case 'M':
        invocation->metrics |= 1U << metric_find(value);
        return metric_find(value) < METRICS
                   ? NULL
                   : "--metric takes average, p99, stutters or kernel-time";
    case 'L':
        invocation->is_gate = true;
        invocation->slower_percent = strtod(value, &end);
        return end > value && !end[*end == '%'] && invocation->slower_percent >= 0 &&
                       isfinite(invocation->slower_percent)
                   ? NULL
                   : "--fail-if-slower takes a percentage, such as 5 or 2.5";
    default:
        invocation->forget = true;
        return NULL;
    }
}

static const char *set_kernel_option(Invocation *invocation, int letter, const char *value) {
    WordList *options = &invocation->compiler_options;

    switch (letter) {
    case 'D':
    case 'I':
        options->words[options->count++] = letter == 'D' ? "-D" : "-I";
        options->words[options->count++] = value;
        if (letter == 'D')
            return value[0] == '_' || isalpha((unsigned char)value[0])
                       ? NULL
                       : "-D takes NAME or NAME=VALUE";
        return value[0] && value[0] != '@' ? NULL : "-I takes a directory, with ./ before an @";
    case 'O':
        options->words[options->count++] = value;
        return strncmp(value, "-cl-", strlen("-cl-")) == 0
                   ? NULL
                   : "--build-option takes one of OpenCL's, such as -cl-std=CL2.0";
    case 'g':
        invocation->targets.words[invocation->targets.count++] = value;
        return value[strspn(value, ", ")] ? NULL : "--target takes a GPU, such as gfx1030 or sm_86";
    default:
        *(letter == 'u'   ? &invocation->source
          : letter == 'J' ? &invocation->ir
                          : &invocation->assembly) = true;
        return NULL;
    }
}

static const char *set_trace_option(Invocation *invocation, int letter, const char *value) {
    if (letter == 'G')
        invocation->pattern = value;
    invocation->ignores_case |= letter == 'i';
    invocation->kernels |= letter == 'k';
    invocation->transfers |= letter == 'x';
    invocation->failed |= letter == 'X';
    return NULL;
}

const char *option_set(Invocation *invocation, int letter, char *value) {
    uint64_t number;

    switch (letter) {
    case 'j':
        invocation->json = true;
        break;
    case 'b':
        invocation->background = true;
        break;
    case 'f':
        invocation->follow = true;
        break;
    case 'R':
        invocation->force = true;
        break;
    case 'Y':
        invocation->yes = true;
        break;
    case 'N':
        invocation->with_names = true;
        break;
    case 'B':
        invocation->bundle = value;
        return value[0] ? NULL : "--bundle takes a file's name, or - for standard output";
    case 'o':
        invocation->output = value;
        return value[0] ? NULL : "-o takes a file's name";
    case 'c':
        invocation->directory = value;
        break;
    case 'F':
        invocation->format = value;
        break;
    case 'e':
        invocation->variables[invocation->variable_count++] = (VariableSource){value};
        return strchr(value, '=') && value[0] != '=' ? NULL : "--env takes NAME=VALUE";
    case 'E':
        invocation->variables[invocation->variable_count++] = (VariableSource){value, true};
        return value[0] ? NULL : "--env-file takes a file's name";
    case 'd':
        if (!parse_seconds(value, &invocation->duration) || invocation->duration == 0)
            return "--duration takes seconds, such as 10 or 0.5, up to a year";
        break;
    case 'C':
        invocation->counters = value;
        return counters_parse(value, &(unsigned){0})
                   ? NULL
                   : "--counters takes all, or with commas between them any of " COUNTERS_WORDS;
    case 'p':
    case 'n':
        if (!text_to_number(value, INT32_MAX, &number) || number == 0)
            return letter == 'p' ? "--pid takes a process id" : "-n takes a number above 0";
        if (letter == 'p')
            invocation->pid = (pid_t)number;
        else
            invocation->count = number;
        break;
    default:
        return (strchr("DIOguJa", letter)   ? set_kernel_option
                : strchr("GikxX", letter)   ? set_trace_option
                : strchr("AZWHMLQ", letter) ? set_report_option
                                            : set_view_option)(invocation, letter, value);
    }
    return NULL;
}

const char *option_name(int letter) {
    const struct option *option = long_options;

    while (option->val != letter)
        option++;
    return option->name;
}
