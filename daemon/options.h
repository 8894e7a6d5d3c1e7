/* SPDX-License-Identifier: MIT */
/* Parses gfxmond's command line. */
#pragma once

#include "daemon/base/config.h"

/* Stores the options in @config. It exits for --help, --version, --introspect and wrong usage. */
void options_parse(int argc, char **argv, Config *config);
