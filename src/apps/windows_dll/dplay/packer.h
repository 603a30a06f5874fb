// Converts between librelan's and DirectPlay's structures. DirectPlay returns a structure and everything it
// points to in one buffer, with ANSI or Unicode text.
#pragma once

#include <relan/directplay.h>

#include "apps/windows_dll/text.h"
// These need the Windows headers above.
#include <dplay.h>
#include <dplobby.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/bytes/bytes.h"

namespace relan::windows::dll {

inline std::string text_in(const void* text, bool wide) {
  return wide ? to_utf8(static_cast<const wchar_t*>(text)) : to_utf8(static_cast<const char*>(text));
}

// Copies UTF-8 text, truncating at a character boundary.
template <size_t Size>
void copy_text(std::string_view text, char (&field)[Size]) {  // NOLINT(*-avoid-c-arrays)
  size_t size = std::min(text.size(), Size - 1);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  field[text.copy(field, size)] = 0;
}

inline ByteView bytes_in(const void* data, size_t size) {
  return {static_cast<const uint8_t*>(data), data == nullptr ? 0 : size};
}

// DirectPlay uses the low 16 bits of a session's flags. In the high 16, this DLL publishes the low half of
// the librelan id of the server player (DPID_SERVERPLAYER). This mask selects DirectPlay's bits.
inline constexpr uint32_t kGameFlags = 0xFFFF;
// Without DPSESSION_MIGRATEHOST, DirectPlay plays on when the session host leaves, and only joining stops.
// librelan would end the session, so the DLL forces migration on and records that in this unused flag.
inline constexpr uint32_t kForcedMigration = 0x10;
// Replaces a max_players of 0, which means unlimited to DirectPlay but 16 to librelan.
inline constexpr uint32_t kNoMaximum = 0xFFFF;

// Writes a structure, followed by the data that it points to.
class DPlayPacker {
 public:
  // With a null buffer, only measures.
  DPlayPacker(bool wide, void* buffer) : wide_(wide), buffer_(static_cast<uint8_t*>(buffer)) {}

  // Packs into the game's buffer. `fill` adds the pointed-to data and returns the structure. It is called
  // once to measure, and again to write if the buffer is large enough.
  template <typename Fill>
  static HRESULT write(bool wide, void* buffer, DWORD* size, const Fill& fill) {
    if (size == nullptr) return DPERR_INVALIDPARAMS;
    const DWORD needed = DPlayPacker(wide, nullptr).pack(fill);
    if (std::exchange(*size, needed) < needed || (buffer == nullptr && needed > 0))
      return DPERR_BUFFERTOOSMALL;
    DPlayPacker(wide, buffer).pack(fill);
    return DP_OK;
  }

  // Packs into a new buffer, for passing to a callback.
  template <typename Fill>
  static Bytes to_bytes(bool wide, const Fill& fill) {
    Bytes bytes(DPlayPacker(wide, nullptr).pack(fill));
    DPlayPacker(wide, bytes.data()).pack(fill);
    return bytes;
  }

  // The add() functions return null for empty input.
  void* add(ByteView bytes) {
    if (bytes.empty()) return nullptr;
    const size_t start = (size_ + alignof(void*) - 1) / alignof(void*) * alignof(void*);
    size_ = start + bytes.size();
    return buffer_ == nullptr ? nullptr : std::memcpy(buffer_ + start, bytes.data(), bytes.size());
  }

  wchar_t* add(std::string_view text, bool even_if_empty = false) {
    if (text.empty() && !even_if_empty) return nullptr;
    const std::wstring wide = os::widen(text);
    const std::string ansi = os::narrow(wide, CP_ACP);
    return static_cast<wchar_t*>(
        add(wide_ ? bytes_in(wide.c_str(), 2 * wide.size() + 2) : bytes_in(ansi.c_str(), ansi.size() + 1)));
  }

  template <typename Value>
  Value* add_value(const Value& value) {
    return static_cast<Value*>(add(bytes_in(&value, sizeof value)));
  }

  // Names are never null, since games print them unchecked.
  DPNAME name_of(const relan_dp_entry& entry) {
    return {sizeof(DPNAME), 0, {add(entry.short_name, true)}, {add(entry.long_name, true)}};
  }

  DPSESSIONDESC2 describe(const relan_session_desc& session) {
    const uint32_t hidden =
        (session.flags & kForcedMigration) != 0 ? kForcedMigration | DPSESSION_MIGRATEHOST : 0;
    return {sizeof(DPSESSIONDESC2),
            session.flags & kGameFlags & ~hidden,
            std::bit_cast<GUID>(session.instance),
            std::bit_cast<GUID>(session.application),
            session.max_players == kNoMaximum ? 0 : session.max_players,
            session.players,
            {add(session.name, true)},
            {add(session.password)},
            0,
            0,
            session.user[0],
            session.user[1],
            session.user[2],
            session.user[3]};
  }

 private:
  template <typename Fill>
  DWORD pack(const Fill& fill) {
    size_ = sizeof(decltype(fill(*this)));
    const auto head = fill(*this);
    if (buffer_ != nullptr) std::memcpy(buffer_, &head, sizeof head);
    return static_cast<DWORD>(size_);
  }

  bool wide_;
  uint8_t* buffer_;
  size_t size_ = 0;
};

inline HRESULT copy_to_game(ByteView bytes, void* buffer, DWORD* size) {
  if (size == nullptr) return DPERR_INVALIDPARAMS;
  if (std::exchange(*size, static_cast<DWORD>(bytes.size())) < bytes.size() ||
      (buffer == nullptr && !bytes.empty()))
    return DPERR_BUFFERTOOSMALL;
  std::ranges::copy(bytes, static_cast<uint8_t*>(buffer));
  return DP_OK;
}

inline relan_session_desc read_session(const DPSESSIONDESC2& desc, bool wide) {
  relan_session_desc session{sizeof session,
                             desc.dwFlags & kGameFlags,
                             std::bit_cast<relan_guid>(desc.guidInstance),
                             std::bit_cast<relan_guid>(desc.guidApplication),
                             desc.dwMaxPlayers == 0 ? kNoMaximum : desc.dwMaxPlayers,
                             0,
                             {desc.dwUser1, desc.dwUser2, desc.dwUser3, desc.dwUser4}};
  copy_text(text_in(desc.lpszSessionName, wide), session.name);
  copy_text(text_in(desc.lpszPassword, wide), session.password);
  return session;
}

inline void read_name(const DPNAME* name, bool wide, relan_dp_entry& entry) {
  copy_text(name == nullptr ? "" : text_in(name->lpszShortName, wide), entry.short_name);
  copy_text(name == nullptr ? "" : text_in(name->lpszLongName, wide), entry.long_name);
}

}  // namespace relan::windows::dll
