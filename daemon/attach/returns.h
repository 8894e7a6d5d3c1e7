/* SPDX-License-Identifier: MIT */
#include "daemon/attach/hazards.h"
