/* SPDX-License-Identifier: MIT */
#include "daemon/common/text.h"
