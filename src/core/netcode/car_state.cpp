#include "core/netcode/car_state.h"

#include <cmath>
#include <numbers>

#include "core/bytes/little_endian.h"

namespace relan::netcode {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;

// Fixed-point encoding of one field: code = value * factor, rounded, and clamped between `least` and `most`.
struct Scale {
  // NaN encodes as the lowest code.
  [[nodiscard]] uint32_t code(float value) const {
    return static_cast<uint32_t>(std::lround(std::fmin(std::fmax(value * factor, least), most)));
  }
  [[nodiscard]] float value(int code) const { return static_cast<float>(code) / factor; }

  float factor;
  float least;
  float most;
};

// The scales and the bit layout are OpenCMR2's. Height (axis 1) and vertical speed are not sent.
constexpr Scale kVelocity{32765 * 0.2F, -32765, 32765};
constexpr Scale kDragSpeed{65530, 0, 65530};             // the speed at which drag removes 7% per step
constexpr Scale kOffset{32765.0F / 128, -32765, 32765};  // position relative to the centre of `cell`
constexpr Scale kRevs{25.5F, 0, 255};
constexpr Scale kRevsChange{127 * 0.2F, -127, 127};
constexpr Scale kAzimuth{255 / (2 * kPi), 0, 255};
constexpr Scale kPolar{255 / kPi, 0, 255};
constexpr Scale kSpin{127 * 5, -127, 127};  // radians per step

uint32_t rounded_down(float value, float most) {
  return static_cast<uint32_t>(std::fmin(std::fmax(value, 0.0F), most));
}
uint32_t bit(bool set, int place) { return set ? 1U << place : 0; }

// Writes a unit vector as two angles: the azimuth around the y axis, and the polar angle from the y axis.
void write_direction(std::span<const float, 3> row, LittleWriter& writer) {
  const float azimuth = std::atan2(row[2], row[0]);
  writer.number(kAzimuth.code(azimuth < 0 ? azimuth + 2 * kPi : azimuth), 1);
  writer.number(kPolar.code(std::acos(std::fmin(std::fmax(row[1], -1.0F), 1.0F))), 1);
}

void read_direction(LittleReader& reader, std::span<float, 3> row) {
  const float azimuth = kAzimuth.value(reader.u8());
  const float polar = kPolar.value(reader.u8());
  row[0] = std::sin(polar) * std::cos(azimuth);
  row[1] = std::cos(polar);
  row[2] = std::sin(polar) * std::sin(azimuth);
}

}  // namespace

Bytes encode_car_state(const relan_car_state& state) {
  const relan_body& body = state.body;
  Bytes bytes;
  LittleWriter writer(bytes);
  writer.u16(state.step);
  for (const size_t axis : {0U, 2U}) writer.number(kVelocity.code(body.velocity[axis]), 2);
  writer.number(kDragSpeed.code(body.drag_speed), 2);
  for (const size_t axis : {0U, 2U}) writer.number(kOffset.code(body.position[axis]), 2);
  writer.u16(state.cell).number(kRevs.code(body.revs), 1).number(kRevsChange.code(body.revs_change), 1);
  write_direction(body.right, writer);
  write_direction(body.forward, writer);
  for (const float spin : body.spin) writer.number(kSpin.code(spin), 1);
  const uint32_t flags = bit(state.upright != 0, 0) | bit(state.braking != 0, 1);
  writer.number(flags | rounded_down(state.progress * 64, 63) << 2, 1);
  writer.u16(std::min<uint16_t>(state.route_point, 1023));
  // `snap` asks the receiver to jump to this pose. `loose` is a flag of the game's, which relan only carries.
  const uint32_t switches = bit(state.throttle != 0, 7) | bit(state.loose != 0, 8) | bit(state.snap != 0, 9) |
                            bit(state.paused != 0, 10);
  const uint32_t lap =
      static_cast<uint32_t>(std::min(std::abs(state.lap), 15)) << 11 | bit(state.lap < 0, 15);
  writer.number(rounded_down((state.steering + 1) * 63 + 0.1F, 126) | switches | lap, 2).u16(0);
  return bytes;
}

std::optional<relan_car_state> decode_car_state(ByteView bytes) {
  if (bytes.size() != RELAN_CAR_STATE_SIZE) return std::nullopt;
  LittleReader reader(bytes);
  relan_car_state state{.step = reader.u16()};
  relan_body& body = state.body;
  for (const size_t axis : {0U, 2U})
    body.velocity[axis] = kVelocity.value(static_cast<int16_t>(reader.u16()));
  body.drag_speed = kDragSpeed.value(reader.u16());
  for (const size_t axis : {0U, 2U}) body.position[axis] = kOffset.value(static_cast<int16_t>(reader.u16()));
  state.cell = reader.u16();
  body.revs = kRevs.value(reader.u8());
  body.revs_change = kRevsChange.value(static_cast<int8_t>(reader.u8()));
  read_direction(reader, body.right);
  read_direction(reader, body.forward);
  for (float& spin : body.spin) spin = kSpin.value(static_cast<int8_t>(reader.u8()));

  const uint8_t flags = reader.u8();
  state.upright = flags & 1;
  state.braking = flags >> 1 & 1;
  state.progress = static_cast<float>(flags >> 2) / 64;
  state.route_point = reader.u16() & 1023;
  const uint16_t controls = reader.u16();
  // The original game's constants: 1048 / 65536 is only roughly the inverse of the encoder's factor, 63.
  state.steering = (controls & 127) == 127 ? 1 : static_cast<float>(controls & 127) * 1048 / 65536 - 1;
  state.throttle = controls >> 7 & 1;
  state.loose = controls >> 8 & 1;
  state.snap = controls >> 9 & 1;
  state.paused = controls >> 10 & 1;
  state.lap = static_cast<int8_t>((controls >> 11 & 15) * (controls >> 15 != 0 ? -1 : 1));
  return state;
}

}  // namespace relan::netcode
