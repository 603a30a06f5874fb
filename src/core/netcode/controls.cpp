#include "core/netcode/controls.h"

#include <algorithm>

namespace relan::netcode {

Sample encode_controls(const Controls& controls) {
  const int steering = std::clamp<int>(controls.steering, -64, 62) >> 1 & 0x3F;
  const int throttle = std::min<int>(controls.throttle, 124) >> 2;
  const int brake = std::min<int>(controls.brake, 124) >> 2;
  const int switches =
      (controls.handbrake != 0 ? 1 : 0) | (controls.horn != 0 ? 2 : 0) | (controls.toggle != 0 ? 4 : 0);
  return with_command({static_cast<uint8_t>(switches), static_cast<uint8_t>(steering << 2 | throttle >> 3),
                       static_cast<uint8_t>(throttle << 5 | brake)},
                      controls.command <= RELAN_CONTROLS_MAX_COMMAND ? controls.command : 0);
}

Controls decode_controls(const Sample& sample) {
  return {.steering = static_cast<int8_t>(static_cast<int8_t>(sample[1] & 0xFC) >> 1),
          .throttle = static_cast<uint8_t>((sample[1] & 3) << 5 | (sample[2] >> 5) << 2),
          .brake = static_cast<uint8_t>((sample[2] & 0x1F) << 2),
          .command = command_of(sample),
          .handbrake = static_cast<uint8_t>(sample[0] & 1),
          .horn = static_cast<uint8_t>(sample[0] >> 1 & 1),
          .toggle = static_cast<uint8_t>(sample[0] >> 2 & 1)};
}

Controls blend(const Controls& first, const Controls& second) {
  return {.steering = static_cast<int8_t>((first.steering + second.steering) / 2),
          .throttle = static_cast<uint8_t>((first.throttle + second.throttle) / 2),
          .brake = static_cast<uint8_t>((first.brake + second.brake) / 2),
          .handbrake = static_cast<uint8_t>(first.handbrake | second.handbrake),
          .horn = static_cast<uint8_t>(first.horn | second.horn),
          .toggle = second.toggle};
}

}  // namespace relan::netcode
