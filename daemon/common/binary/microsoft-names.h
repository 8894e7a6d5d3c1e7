/* SPDX-License-Identifier: MIT */
/* Reads the name of a function out of a symbol of Microsoft's C++ compiler, which is all that an
 * export or a stripped PDB has. The name is spelt as a whole PDB spells it. */
#pragma once

/* Turns "?draw@Scene@game@@QEAAXXZ" into game::Scene::draw, for the caller to free. A symbol with a
 * rarer part, such as a function type among a template's arguments, is returned as it is. */
char *demangle_microsoft(const char *symbol);
