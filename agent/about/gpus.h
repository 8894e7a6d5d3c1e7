/* SPDX-License-Identifier: MIT */
/* The GPUs, as the kernel describes them. None is opened or woken. */
#pragma once

#include <cjson/cJSON.h>

/* Fills the array @gpus. Gives why it stays empty, or NULL. */
const char *gpus_list(cJSON *gpus);
