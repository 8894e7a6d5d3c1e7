/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "agent/cli/command.h"

#define ANY INT_MAX

const Command commands[] = {
    {"status", command_status, 0, 0, "", "", "Show the daemon's state and where its files are"},
    {"ps", command_ps, 0, 0, "", "", "List the programs that draw or compute"},
    {"top", command_top, 0, 0, "n", "[-n COUNT]", "The same, live, with their frame times"},
    {"metrics", command_metrics, 0, 0, "", "",
     "Print counts of frames, stutters and failures for Prometheus"},
    {"auto", command_auto, 0, 1, "", "[on|off]", "Show or switch auto-detect for your programs"},
    {"ignore", command_ignore, 0, 1, "", "[NAME]",
     "Keep auto-detect off a program, or show the ignore list"},
    {"unignore", command_unignore, 1, 1, "", "NAME", "Have auto-detect watch it again"},
    {"reload", command_reload, 0, 0, "", "", "Have the daemon read its configuration again (root)"},
    {"attach", command_attach, 1, 1, "dboRC",
     "PID|NAME [--duration SECONDS] [--background] [--force] [--counters LIST] [-o FILE]",
     "Record a running program until it ends or Ctrl-C"},
    {"detach", command_detach, 1, 1, "", "PID|NAME", "Finish its capture and remove its probes"},
    {"run", command_run, 1, ANY, "oeEcC",
     "[-o FILE] [--env K=V] [--env-file FILE] [--cwd DIR] [--counters LIST] -- PROGRAM...",
     "Start a program, and record it and its children"},
    {"env", command_env, 0, 0, "", "",
     "Print what a shell needs so that its programs' ITT marks are seen: eval \"$(gfxmon env)\""},
    {"list", command_list, 0, 0, "", "", "List your captures"},
    {"mark", command_mark, 1, 1, "", "TEXT",
     "Put a labelled moment into the captures that are being recorded"},
    {"report", command_report, 1, 1, "HAZN",
     "CAPTURE [--html FILE] [--with-names] [--from SECONDS] [--to SECONDS]",
     "Show how a program ran, and why it stuttered"},
    {"compare", command_compare, 2, ANY, "HAZWMLN",
     "CAPTURE... [vs CAPTURE...] [--html FILE] [--with-names] [--from SECONDS] [--to SECONDS]\n"
     "        [--warmup SECONDS] [--metric average|p99|stutters|kernel-time]...\n"
     "        [--fail-if-slower PERCENT]",
     "Show runs side by side, and whether they differ beyond noise"},
    {"history", command_history, 0, 1, "Q", "[NAME] [--forget]",
     "Show a program's runs over time, and what changed between them"},
    {"hotspots", command_hotspots, 1, 1, "nyTUsSmArZtK",
     "CAPTURE [--by function|module|thread|domain|frame] [--top-down] [--bottom-up]\n"
     "        [-n COUNT] [--from SECONDS] [--to SECONDS] [--domain NAME] [--frame N]\n"
     "        [--slow] [--fast] [--thread NAME] [--counter NAME]",
     "Show where its CPU time went"},
    {"trace", command_trace, 1, 1, "GikxXn",
     "CAPTURE [--grep REGEX] [-i] [--kernels] [--transfers] [--failed] [-n COUNT]",
     "Show its OpenCL, CUDA and Vulkan compute calls"},
    {"export", command_export, 1, 1, "FoAZN",
     "CAPTURE --format frames|kernels|minutes|folded|mangohud|presentmon|chrome|html\n"
     "        [-o FILE] [--with-names] [--from SECONDS] [--to SECONDS]",
     "Write a capture for a spreadsheet, a flame graph or another tool"},
    {"import", command_import, 1, 1, "", "FILE",
     "Add a capture, or a log of MangoHud or PresentMon, to your captures"},
    {"name", command_name, 2, 2, "", "CAPTURE TEXT",
     "Name a capture, which also keeps it; an empty name undoes that"},
    {"pin", command_pin, 1, ANY, "", "CAPTURE...", "Keep captures from being deleted to make room"},
    {"unpin", command_unpin, 1, ANY, "", "CAPTURE...", "Undo that"},
    {"rm", command_rm, 1, ANY, "R", "CAPTURE... [--force]",
     "Delete captures, or none if one of them is in doubt"},
    {"reset", command_reset, 0, 0, "Y", "[--yes]",
     "Remove all your settings, captures, history and log"},
    {"kernel", command_kernel, 1, 2, "DIOguJa",
     "FILE|CAPTURE [KERNEL] [-D NAME=VALUE] [-I DIR] [--build-option OPTION]\n"
     "        [--target GPU,...|cpu] [--source] [--ir] [--assembly]",
     "Compile OpenCL kernels without a GPU, and show their registers and occupancy"},
    {"log", command_log, 0, 0, "pf", "[--pid PID] [--follow]",
     "Show the MonitorLog: what was attached, what was not, and why"},
    {"explain", command_explain, 0, 1, "", "[CODE]", "Explain a reason code, or list them all"},
    {"doctor", command_doctor, 0, 1, "BN", "[PID|NAME] [--bundle FILE] [--with-names]",
     "Check this machine, or why a program is not captured"},
    {"about", command_about, 0, 0, "N", "[--with-names]",
     "Describe this system, its GPUs and their drivers"},
    {"completion", command_completion, 1, ANY, "", "bash|zsh|fish",
     "Print the script that completes gfxmon's words in that shell"},
    {},
};

const Command *command_find(const char *name) {
    for (const Command *command = commands; command->name; command++)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}
