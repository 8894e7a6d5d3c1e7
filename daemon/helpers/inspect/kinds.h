/* SPDX-License-Identifier: MIT */
/* Which parts a file plays, by its symbols. So no vendor's file names have to be known, and a
 * program that has an API built in is found as a library would be. */
#pragma once

#include "daemon/common/binary/image.h"

Library kinds_find(const Image *image);
