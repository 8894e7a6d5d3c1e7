/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The types of Linux's display subsystem (DRM) that screens.bpf.c reads, and helpers that look up
 * a CRTC's video mode and connector. No lock is held, so every read goes through a helper that
 * cannot fault. */
#pragma once

#include "bpf/linux.h"

/* These are from the interface of DRM, in drm.h and drm_mode.h. */
#define DRM_EVENT_VBLANK 1
#define DRM_EVENT_FLIP_COMPLETE 2
#define DRM_EVENT_CRTC_SEQUENCE 3
#define DRM_MODE_FLAG_INTERLACE (1 << 4)
#define DRM_MODE_FLAG_DBLSCAN (1 << 5)

#define DRM_OBJECTS_MAX 32

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct drm_display_mode {
    int clock;
    __u16 htotal, vtotal;
    __u32 flags;
};

struct drm_crtc_state {
    struct drm_display_mode adjusted_mode;
    bool vrr_enabled;
};

struct drm_crtc {
    struct list_head head;
    unsigned int index;
    struct drm_display_mode hwmode;
    struct drm_crtc_state *state;
};

struct drm_encoder {
    struct drm_crtc *crtc;
};

struct drm_connector_state {
    struct drm_crtc *crtc;
};

struct drm_connector {
    struct list_head head;
    char *name;
    struct drm_encoder *encoder;
    struct drm_connector_state *state;
};

struct drm_mode_config {
    struct list_head crtc_list, connector_list;
};

struct drm_minor {
    int index;
};

struct drm_device {
    struct drm_minor *primary;
    struct drm_master *master;
    struct drm_mode_config mode_config;
};

struct drm_file {
    bool is_master;
    struct drm_master *master;
};

struct drm_event {
    __u32 type;
};

struct drm_pending_event {
    struct drm_event *event;
    struct drm_file *file_priv;
};

struct drm_pending_vblank_event {
    unsigned int pipe;
};

#pragma clang attribute pop

/* Returns the object of @type that follows @link in @list, or NULL at the end of the list. */
#define DRM_NEXT(type, link, list)                               \
    ({                                                           \
        const struct list_head *current = (link);                \
        const void *after = BPF_CORE_READ(current, next);        \
        __u32 offset = bpf_core_field_offset(((type *)0)->head); \
        after == (list) ? NULL : (const type *)(after - offset); \
    })

static __always_inline const struct drm_crtc *drm_find_crtc(const struct drm_device *device,
                                                            __u32 index) {
    const struct list_head *list = &device->mode_config.crtc_list;
    const struct drm_crtc *crtc = DRM_NEXT(struct drm_crtc, list, list);

    for (int i = 0; i < DRM_OBJECTS_MAX && crtc; i++) {
        if (BPF_CORE_READ(crtc, index) == index)
            return crtc;
        crtc = DRM_NEXT(struct drm_crtc, &crtc->head, list);
    }
    return NULL;
}

/* Returns the name of a connector that @crtc drives, or NULL. Only an atomic driver has states. */
static __always_inline const char *drm_connector_name(const struct drm_device *device,
                                                      const struct drm_crtc *crtc) {
    const struct list_head *list = &device->mode_config.connector_list;
    const struct drm_connector *connector = DRM_NEXT(struct drm_connector, list, list);

    for (int i = 0; i < DRM_OBJECTS_MAX && connector; i++) {
        const struct drm_connector_state *state = BPF_CORE_READ(connector, state);

        if (crtc == (state ? BPF_CORE_READ(state, crtc) : BPF_CORE_READ(connector, encoder, crtc)))
            return BPF_CORE_READ(connector, name);
        connector = DRM_NEXT(struct drm_connector, &connector->head, list);
    }
    return NULL;
}

/* Returns the refresh period from the timings that the hardware was given, or 0 if it is off. */
static __always_inline __u32 drm_period_ns(const struct drm_crtc *crtc) {
    const struct drm_crtc_state *state = BPF_CORE_READ(crtc, state);
    const struct drm_display_mode *mode = state ? &state->adjusted_mode : &crtc->hwmode;
    __u64 pixels = (__u64)BPF_CORE_READ(mode, htotal) * BPF_CORE_READ(mode, vtotal);
    __u64 clock_khz = BPF_CORE_READ(mode, clock);
    __u32 flags = BPF_CORE_READ(mode, flags);

    if (flags & DRM_MODE_FLAG_INTERLACE)
        clock_khz *= 2;
    if (flags & DRM_MODE_FLAG_DBLSCAN)
        pixels *= 2;
    return clock_khz ? pixels * 1000000 / clock_khz : 0;
}
