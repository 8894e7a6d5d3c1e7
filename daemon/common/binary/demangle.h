/* SPDX-License-Identifier: MIT */
/* Turns the symbols of C++, Rust and Microsoft's compiler into the names that the source has. */
#pragma once

/* Returns the name without parameters, for the caller to free. It also lacks the symbol's version,
 * and the suffixes that compilers give to parts and copies of a function. */
char *demangle(const char *symbol);
