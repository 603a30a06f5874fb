// Assigns the first byte of a payload to protocols. All protocols in a room share this space, and a receiver
// ignores the payloads of other protocols. Register a new protocol here and in docs/contributors/protocol.md.
#pragma once

#include <cstdint>

namespace relan::room::payload {

// 0x01..0x0C  DirectPlay, Activenet and the game sumo, as third-party projects use them
// 0x0A, 0xFF  LAN frames, which begin with their destination address
// 0x0D..0x1F  relan's additions to DirectPlay and Activenet
// 0x20..0x2F  lockstep
// 0x30..0x32  the input exchange, which carries the controls of a racing game
// 0x40        host migration (migration/messages.h)
// 0x50..0x5F  more of relan's additions to DirectPlay
// 0xD0..0xDF  encrypted payloads, in keyed rooms (paths/sealed.h)
// All other values are free.
// Tags, with which a member declares its protocol on joining. Each is the protocol's lowest first byte.
inline constexpr uint8_t kSession = 0x01;  // DirectPlay and Activenet
inline constexpr uint8_t kLan = 0x0A;
inline constexpr uint8_t kLockstep = 0x20;
inline constexpr uint8_t kExchange = 0x30;

inline constexpr uint8_t kMigration = 0x40;  // not a tag

}  // namespace relan::room::payload
