// Suggests the name that a user probably meant to type.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace relan {

// The number of insertions, deletions, substitutions and swaps of neighbours between two names, ignoring
// case.
size_t edit_distance(std::string_view a, std::string_view b);

// Returns the name in `known` that is closest to `name`, or an empty name if `known` is empty.
std::string_view nearest_name(std::string_view name, std::span<const std::string_view> known);

}  // namespace relan
