/* SPDX-License-Identifier: MIT */
/* Has a Java VM record which inlined method each of its instructions belongs to. Without that, a
 * sample in compiled code can only be given to the compiled method as a whole. The options change
 * no code that the VM generates. Every HotSpot knows them, and OpenJ9 passes over them. */
#pragma once

#include "agent/launch/child.h"

/* Adds the options if the program is `java`. They come before the user's arguments, which
 * therefore prevail. @child must have been prepared. */
int java_add_options(Child *child, Reason *why);
