// OpenCMR2's 30 bytes for a car.
#pragma once

#include <relan/reckoning.h>

#include <optional>

#include "core/bytes/bytes.h"

namespace relan::netcode {

Bytes encode_car_state(const relan_car_state& state);
// Nothing unless it has exactly that size.
std::optional<relan_car_state> decode_car_state(ByteView bytes);

}  // namespace relan::netcode
