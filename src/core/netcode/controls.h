// A racer's controls, and the three bytes that they travel in.
#pragma once

#include <relan/exchange.h>

#include <array>

namespace relan::netcode {

using Controls = relan_controls;
using Sample = std::array<uint8_t, RELAN_CONTROLS_SIZE>;

// Of one who is out of the race.
inline constexpr Sample kAbsent{0x08, 0x00, 0x1F};

Sample encode_controls(const Controls& controls);
Controls decode_controls(const Sample& sample);
// Their mean, with what either has pressed, and no command.
Controls blend(const Controls& first, const Controls& second);

constexpr uint8_t command_of(const Sample& sample) { return sample[0] >> 3; }
constexpr bool is_valid(const Sample& sample) { return command_of(sample) <= RELAN_CONTROLS_MAX_COMMAND; }
constexpr Sample with_command(Sample sample, uint8_t command) {
  sample[0] = static_cast<uint8_t>((sample[0] & 7) | command << 3);
  return sample;
}

}  // namespace relan::netcode
