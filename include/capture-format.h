/* SPDX-License-Identifier: MIT */
/* How a capture is recognised. Its tables are in capture-schema.sql. */
#pragma once

#define CAPTURE_APPLICATION_ID 0x4746584d /* "GFXM" */
#define CAPTURE_FORMAT_VERSION 1
#define CAPTURE_SUFFIX ".gfxmon"

/* The ids of captures and of runs are eight hexadecimal digits. */
#define CAPTURE_ID_SIZE 9

/* Values of gaps.kind. */
#define GAP_LOST "lost"
#define GAP_STOPPED "stopped"
#define GAP_SUSPENDED "suspended"
#define GAP_UNWATCHED "unwatched"
