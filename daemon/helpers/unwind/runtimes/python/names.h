/* SPDX-License-Identifier: MIT */
/* Decides what a Python function is called in a capture, and whether it is the program's own.
 *
 * The program's functions go by their qualified names, such as `Player.update`. Those of the
 * standard library and of installed packages have their module in front, as in `json.loads`. */
#pragma once

#include <stdbool.h>

#include "daemon/common/words.h"
#include "include/capture-format.h"

/* Returns the script or the module that the interpreter was started with, or an empty text. */
const char *python_find_script(const Words *arguments);

/* Writes the name of the function @qualified_name in @file, and returns its role. A comprehension
 * or a generator expression gets the name of the function that contains it. */
CodeRole python_name_function(char *out, size_t size, const char *qualified_name, const char *file,
                              const char *script);

bool python_is_comprehension(const char *qualified_name);
