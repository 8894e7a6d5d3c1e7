/* SPDX-License-Identifier: MIT */
/* The calls of spinning_driver.c. Each returns at @end_ns. */
#pragma once

#include <stdint.h>

void driver_yield_until(int64_t end_ns);
void driver_pause_until(int64_t end_ns);
void driver_work_until(int64_t end_ns);
