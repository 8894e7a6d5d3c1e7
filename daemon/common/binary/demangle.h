/* SPDX-License-Identifier: MIT */
/* Turns the symbols of C++, Rust and Microsoft's compiler into the names that the source has. */
#pragma once

/* Returns the name without parameters, for the caller to free. It also lacks the symbol's version,
 * and the suffixes that compilers give to parts and copies of a function. */
char *demangle(const char *symbol);

/* Clang names a type that has no name after its place, as in "(lambda at /home/dev/game.cc:7:3)".
 * This removes the folders from such places in @name, because a capture is meant to be shared. */
void name_remove_folders(char *name);
