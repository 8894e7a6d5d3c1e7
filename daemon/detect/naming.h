/* SPDX-License-Identifier: MIT */
/* Has an inspector read a process's identity from its command line and environment. For jobs. */
#pragma once

#include "daemon/common/identity.h"

IdentityReader naming_read;
