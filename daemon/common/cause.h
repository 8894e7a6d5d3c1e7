/* SPDX-License-Identifier: MIT */
#include "daemon/common/names.h"
