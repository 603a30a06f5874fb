// Encodes and decodes the 30-byte car state of OpenCMR2, a third-party port of a rally game.
#pragma once

#include <relan/reckoning.h>

#include <optional>

#include "core/bytes/bytes.h"

namespace relan::netcode {

Bytes encode_car_state(const relan_car_state& state);
// Returns nullopt unless the size is exactly RELAN_CAR_STATE_SIZE.
std::optional<relan_car_state> decode_car_state(ByteView bytes);

}  // namespace relan::netcode
