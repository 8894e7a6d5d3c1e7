/* SPDX-License-Identifier: MIT */
/* The command line of gfxmon-symbolize is the path of a capture, followed by any of these options.
 * Its answer is the JSON of `gfxmon symbolize`, or else an object with a reason's "code". */
#pragma once

#define SYMBOLIZE_PROGRAM "gfxmon-symbolize"
#define SYMBOLIZE_FOLDER "--symbols" /* is followed by a path */
#define SYMBOLIZE_SERVERS "--debuginfod"
