/* SPDX-License-Identifier: MIT */
/* gfxmond's command line. */
#pragma once

#include "daemon/base/config.h"

/* Sets what the command line says in @config. Ends the program for --help, --version and wrong
 * usage. */
void options_parse(int argc, char **argv, Config *config);
