/* SPDX-License-Identifier: MIT */
/* Include GLib and GIO through this header. They must come before macros.h, because they redefine
 * MIN and MAX. */
#pragma once

#include <gio/gio.h>

#include "daemon/common/macros.h"
