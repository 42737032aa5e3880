// Checks options and parameters against their schemas (docs/writing-plugins.md).
#pragma once

#include "host/setting.hpp"

namespace sluice::host {

// The value with absolute paths and defaults, and without null members. Rejects one that is unfit.
json::value conform(const Setting& setting, const json::value& schema);

// The same for an object, given the schemas of its members.
json::value conform_members(const Setting& setting, const json::value& properties);

// Rejects a schema that is not itself well formed.
void check_schema(const Setting& schema);

// Rejects a key that `known` lacks.
void require_key(const json::object& known, std::string_view key, const Origin& origin);

}  // namespace sluice::host
