/* SPDX-License-Identifier: MIT */
/* gfxmond's command line. */
#pragma once

#include "daemon/config.h"

/* Sets what the command line says in @config, and gives the configuration file that it names, or
 * NULL. Ends the program for --help, --version and wrong usage. */
const char *options_parse(int argc, char **argv, Config *config);
