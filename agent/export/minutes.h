/* SPDX-License-Identifier: MIT */
#pragma once

#include "agent/export/writers.h"

#define minutes_export export_minutes
