// Packs a racer's controls into the 3-byte sample that racers send each other (exchange.h).
#pragma once

#include <relan/exchange.h>

#include <array>

namespace relan::netcode {

using Controls = relan_controls;
using Sample = std::array<uint8_t, RELAN_CONTROLS_SIZE>;

// The sample of a racer who is not in the race.
inline constexpr Sample kAbsent{0x08, 0x00, 0x1F};  // command 1 and full brake

Sample encode_controls(const Controls& controls);
Controls decode_controls(const Sample& sample);
// Averages the analog controls, ORs the buttons, takes `second.toggle`, and clears the command.
Controls blend(const Controls& first, const Controls& second);

// A command is a one-time action, such as a gear shift. Zero means none.
constexpr uint8_t command_of(const Sample& sample) { return sample[0] >> 3; }
constexpr bool is_valid(const Sample& sample) { return command_of(sample) <= RELAN_CONTROLS_MAX_COMMAND; }
constexpr Sample with_command(Sample sample, uint8_t command) {
  sample[0] = static_cast<uint8_t>((sample[0] & 7) | command << 3);
  return sample;
}

}  // namespace relan::netcode
