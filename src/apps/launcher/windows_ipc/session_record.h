// The one structure in which relan's DLL and relan.exe exchange DirectPlay's sessions, players, groups,
// events and messages.
#pragma once

#include <array>
#include <cstring>
#include <string>

#include "core/bytes/little_endian.h"

namespace relan::windows {

// The fixed fields, whose layout is the same in both widths.
struct SessionRecordHead {
  using Guid = std::array<uint8_t, 16>;

  static constexpr uint32_t kMessage = 0;
  // Values of `verdict`.
  static constexpr uint8_t kPasswordMatches = 1;
  static constexpr uint8_t kPasswordPending = 2;

  uint32_t type = kMessage;  // or an event's DPSYS_ code
  uint32_t id = 0;           // the player or group concerned, or a message's sender
  uint32_t other = 0;        // a message's destination, or the group that `id` joins or leaves
  uint32_t parent = 0;
  uint32_t flags = 0;    // of the session, player, group or message
  uint32_t address = 0;  // a player's IPv4 address, as WinSock has it
  uint32_t players = 0;  // in the session
  uint32_t max_players = 0;
  std::array<uint32_t, 4> user{};
  Guid instance{};
  Guid application{};
  Guid lobby_instance{};
  uint8_t owner = 0;  // the room's index of the member that created the player or group
  uint8_t host = 0;   // the index of the session host
  uint8_t is_group = 0;
  uint8_t is_local = 0;
  uint8_t is_own = 0;      // the event is the result of this object's call
  uint8_t is_host = 0;     // this object is the session host
  uint8_t is_unnamed = 0;  // a session whose name is null
  uint8_t verdict = 0;     // on the password that a session was listed with
};

struct SessionRecord : SessionRecordHead {
  std::string name;
  std::string long_name;  // or a session's password
  Bytes data;
};

inline void append_record(const SessionRecord& record, Bytes& output) {
  std::array<uint8_t, sizeof(SessionRecordHead)> head{};
  std::memcpy(head.data(), static_cast<const SessionRecordHead*>(&record), head.size());
  LittleWriter writer(output);
  writer.bytes(head);
  for (const ByteView part : {bytes_of(record.name), bytes_of(record.long_name), ByteView(record.data)})
    writer.u32(static_cast<uint32_t>(part.size())).bytes(part);
}

inline Bytes encode_record(const SessionRecord& record) {
  Bytes bytes;
  append_record(record, bytes);
  return bytes;
}

// Returns the records before the first one that is incomplete.
inline std::vector<SessionRecord> parse_records(ByteView bytes) {
  std::vector<SessionRecord> records;
  for (LittleReader reader(bytes); reader.remaining() > 0;) {
    const ByteView head = reader.bytes(sizeof(SessionRecordHead));
    const ByteView name = reader.bytes(reader.u32());
    const ByteView long_name = reader.bytes(reader.u32());
    const ByteView data = reader.bytes(reader.u32());
    if (!reader.ok()) break;
    SessionRecordHead fixed;
    std::memcpy(static_cast<void*>(&fixed), head.data(), sizeof fixed);
    records.push_back({fixed, std::string(text_of(name)), std::string(text_of(long_name)),
                       Bytes(data.begin(), data.end())});
  }
  return records;
}

}  // namespace relan::windows
