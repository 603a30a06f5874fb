// Converts between SessionRecords and DirectPlay's structures. DirectPlay returns a structure and everything
// it points to in one buffer, with ANSI or Unicode text.
#pragma once

#include <relan/directplay.h>

#include "apps/windows_dll/game_memory.h"
#include "apps/windows_dll/text.h"
// These need the Windows headers above.
#include <dplay.h>
#include <dplobby.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "apps/launcher/windows_ipc/session_record.h"
#include "apps/windows_dll/broker_call.h"

namespace relan::windows::dll {

// DirectPlay uses the low 16 bits of a session's flags. In the high 16, this DLL publishes the low half of
// the librelan id of the server player (DPID_SERVERPLAYER). This mask selects DirectPlay's bits.
inline constexpr uint32_t kGameFlags = 0xFFFF;
// Without DPSESSION_MIGRATEHOST, DirectPlay plays on when the session host leaves, and only joining stops.
// librelan would end the session, so the DLL forces migration on and records that in this unused flag.
inline constexpr uint32_t kForcedMigration = 0x10;
// Replaces a max_players of 0, which means unlimited to DirectPlay but 16 to librelan.
inline constexpr uint32_t kNoMaximum = 0xFFFF;
// Flags of a player or group, for a name that is null and not just empty.
inline constexpr uint32_t kNoShortName = 0x10000;
inline constexpr uint32_t kNoLongName = 0x20000;

inline HRESULT unsupported(const char* feature, HRESULT result = DPERR_UNSUPPORTED) {
  log_unsupported(feature);
  return result;
}

inline ByteView bytes_in(const void* data, size_t size) {
  return {static_cast<const uint8_t*>(data), data == nullptr ? 0 : size};
}

// Checks of the game's arguments.
inline bool is_data(const void* data, DWORD size) { return size <= INT32_MAX && can_read(data, size); }
// A null buffer asks for the size. The buffer itself is checked when it is written.
inline bool is_buffer(const void* buffer, DWORD* size) {
  return can_write(size) && (buffer == nullptr || *size <= INT32_MAX);
}
template <typename Value>
bool is_optional_output(Value* place) {
  return place == nullptr || can_write(static_cast<void*>(place), sizeof *place);
}
inline bool is_pointer_output(void** place) { return place != nullptr && is_optional_output(place); }
template <typename Function>
bool is_callback(Function* function) {
  return can_read(reinterpret_cast<const void*>(function), 1);
}
inline bool is_description(const DPSESSIONDESC2* desc) {
  return can_read(desc) && desc->dwSize == sizeof *desc;
}

// Returns UTF-8, which is empty for a null pointer, or nullopt for a bad pointer.
std::optional<std::string> read_text(const void* text, bool wide);
// These two return false for a bad pointer. `name` may be null.
bool read_name(const DPNAME* name, bool wide, SessionRecord& entry);
bool read_session(const DPSESSIONDESC2& desc, bool wide, SessionRecord& session);
// A search or a join must not read the name, which may be a dangling pointer from an enumeration.
inline DPSESSIONDESC2 without_name(DPSESSIONDESC2 desc) {
  desc.lpszSessionName = nullptr;
  return desc;
}
// A stock host's session names no application, and matches all.
inline bool is_of_application(const SessionRecord& session, const SessionRecord& wish) {
  constexpr SessionRecord::Guid kAny{};
  return wish.application == kAny || session.application == kAny || session.application == wish.application;
}
// The GUID by which the game knows a session.
GUID instance_of(const SessionRecord& session);

// Stores the size that is needed, and checks that the game's buffer can hold that much.
HRESULT reserve(size_t needed, void* buffer, DWORD* size);
HRESULT copy_to_game(ByteView bytes, void* buffer, DWORD* size);

// Writes a structure, followed by the data that it points to.
class DPlayPacker {
 public:
  // With a null buffer, only measures.
  DPlayPacker(bool wide, void* buffer) : wide_(wide), buffer_(static_cast<uint8_t*>(buffer)) {}

  // Packs into the game's buffer. `fill` adds the pointed-to data and returns the structure. It is called
  // once to measure, and again to write if the buffer is large enough.
  template <typename Fill>
  static HRESULT write(bool wide, void* buffer, DWORD* size, const Fill& fill) {
    const HRESULT result = reserve(DPlayPacker(wide, nullptr).pack(fill), buffer, size);
    if (result == DP_OK) DPlayPacker(wide, buffer).pack(fill);
    return result;
  }

  // Packs into a new buffer, for passing to a callback.
  template <typename Fill>
  static Bytes to_bytes(bool wide, const Fill& fill) {
    Bytes bytes(DPlayPacker(wide, nullptr).pack(fill));
    DPlayPacker(wide, bytes.data()).pack(fill);
    return bytes;
  }

  void* add(ByteView bytes, size_t alignment = sizeof(DWORD));  // returns null for no bytes
  wchar_t* add_text(std::string_view text, bool is_null = false);

  template <typename Value>
  Value* add_value(const Value& value) {
    return static_cast<Value*>(add(bytes_in(&value, sizeof value), alignof(Value)));
  }

  DPNAME name_of(const SessionRecord& entry);
  DPSESSIONDESC2 describe(const SessionRecord& session);

 private:
  template <typename Fill>
  size_t pack(const Fill& fill) {
    size_ = sizeof(decltype(fill(*this)));
    const auto head = fill(*this);
    if (buffer_ != nullptr) std::memcpy(buffer_, &head, sizeof head);
    return size_;
  }

  bool wide_;
  uint8_t* buffer_;
  size_t size_ = 0;
};

}  // namespace relan::windows::dll
