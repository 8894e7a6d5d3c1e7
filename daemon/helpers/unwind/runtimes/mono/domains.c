/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/mono/domains.h"

#include "daemon/common/clock.h"

/* Mono's array of domains begins with the root domain. */
static uint64_t find_array(const Layout *layout, uint64_t root) {
    FOREACH_ARRAY (candidate, layout->domains, COUNT_OF(layout->domains)) {
        uint64_t array = *candidate ? layout_pointer(layout, *candidate, 0) : 0;

        if (array && layout_pointer(layout, array, 0) == root)
            return array;
    }
    return 0;
}

/* A domain's number is followed by a count of the domains that were made before it. What was last
 * seen of a process that has ended stays valid. */
void domains_update(Domains *domains, const Layout *layout) {
    uint64_t root = layout_variable(layout, layout->root_domain), array = find_array(layout, root);
    uint64_t count = array ? layout_peek(layout, layout->domain_count, sizeof(uint16_t)) : 0;
    bool is_first = !TAKE_AS(domains->read_ns, clock_ns(CLOCK_MONOTONIC));

    if (!root)
        return;
    domains->items[0].address = root;
    domains->count = MIN(MAX(count, 1), DOMAINS_MAX);
    for (size_t i = 1; i < domains->count; i++) {
        Domain *known = &domains->items[i], now = {layout_pointer(layout, array, i)};

        if (now.address)
            now.serial =
                layout_peek(layout, now.address + layout->offsets[DOMAIN_ID] + sizeof(uint32_t),
                            sizeof(uint32_t));
        if (now.address != known->address || now.serial != known->serial)
            *known = (Domain){now.address, now.serial, is_first ? 0 : clock_ns(CLOCK_MONOTONIC)};
    }
}
