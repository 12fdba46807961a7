// The node's name and configuration.

#include "internal.h"

const HANDLER(setup_t) *rg__setup;

static bool is_config_read;

const char *rg_node(void) {
    return rg__is_opening("`rg_node`") ? rg__copy(rg__setup->node.ptr, rg__setup->node.len) : "";
}

bool rg__config(const rg_type *type, void *value, size_t size) {
    if (!rg__is_opening("`rg_config`") || !rg__fits(type, size)) return false;
    is_config_read = true;
    rg_json config = {(const char *)rg__setup->config.ptr, rg__setup->config.len};
    return rg__read_json(type, config, value, true);
}

void rg__refuse_unread_config(void) {
    static const rg_type NO_SETTINGS = {.rg__kind = RG__STRUCT};
    if (!is_config_read) rg__config(&NO_SETTINGS, NULL, 0);
}
