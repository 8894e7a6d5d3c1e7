/* SPDX-License-Identifier: MIT */
/* GLib and GIO. They come first, because they define MIN and MAX anew. */
#pragma once

#include <gio/gio.h>

#include "daemon/common/macros.h"
