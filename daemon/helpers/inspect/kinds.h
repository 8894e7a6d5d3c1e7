/* SPDX-License-Identifier: MIT */
/*
 * Tells from a file's symbols which kinds of library it is. So gfxmon need not know every vendor's
 * file names, and finds an API that is built into a program as it would find a library.
 */
#pragma once

#include "daemon/apis/apis.h"
#include "daemon/common/binary/image.h"

Library kinds_find(const Image *image);
