// DirectPlay gives a structure and all that it points at in one buffer, whose text is ANSI or Unicode.
#pragma once

#include <relan/directplay.h>

#include "apps/windows_dll/text.h"
// They need that first.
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

// Cut to fit, between two letters.
template <size_t Size>
void copy_text(std::string_view text, char (&field)[Size]) {  // NOLINT(*-avoid-c-arrays)
  size_t size = std::min(text.size(), Size - 1);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  field[text.copy(field, size)] = 0;
}

inline ByteView bytes_in(const void* data, size_t size) {
  return {static_cast<const uint8_t*>(data), data == nullptr ? 0 : size};
}

// The upper half of a session's flags, which DirectPlay does not use, has the lower half of its server
// player's id.
inline constexpr uint32_t kGameFlags = 0xFFFF;
// Without DPSESSION_MIGRATEHOST the players go on when the host leaves, and only joining ends. The library
// would end the session, so we ask it to migrate, and note in this unused flag that the game did not.
inline constexpr uint32_t kMigratesUnasked = 0x10;
// What a session with no maximum has as one, since to the library none means 16.
inline constexpr uint32_t kNoMaximum = 0xFFFF;

class Packer {
 public:
  // With no buffer it only counts.
  Packer(bool wide, void* buffer) : wide_(wide), buffer_(static_cast<uint8_t*>(buffer)) {}

  // `fill` is called to count, and then again if the buffer is large enough. It adds what the head points at,
  // and gives the head.
  template <typename Fill>
  static HRESULT give(bool wide, void* buffer, DWORD* size, const Fill& fill) {
    if (size == nullptr) return DPERR_INVALIDPARAMS;
    const DWORD needed = Packer(wide, nullptr).pack(fill);
    if (std::exchange(*size, needed) < needed || (buffer == nullptr && needed > 0))
      return DPERR_BUFFERTOOSMALL;
    Packer(wide, buffer).pack(fill);
    return DP_OK;
  }

  // For a callback.
  template <typename Fill>
  static Bytes keep(bool wide, const Fill& fill) {
    Bytes bytes(Packer(wide, nullptr).pack(fill));
    Packer(wide, bytes.data()).pack(fill);
    return bytes;
  }

  // These give null for what is empty.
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

  // Games print a name without looking.
  DPNAME name_of(const relan_dp_entry& entry) {
    return {sizeof(DPNAME), 0, {add(entry.short_name, true)}, {add(entry.long_name, true)}};
  }

  DPSESSIONDESC2 describe(const relan_session_desc& session) {
    const uint32_t hidden =
        (session.flags & kMigratesUnasked) != 0 ? kMigratesUnasked | DPSESSION_MIGRATEHOST : 0;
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

inline HRESULT give_bytes(ByteView bytes, void* buffer, DWORD* size) {
  if (size == nullptr) return DPERR_INVALIDPARAMS;
  if (std::exchange(*size, static_cast<DWORD>(bytes.size())) < bytes.size() ||
      (buffer == nullptr && !bytes.empty()))
    return DPERR_BUFFERTOOSMALL;
  std::ranges::copy(bytes, static_cast<uint8_t*>(buffer));
  return DP_OK;
}

inline relan_session_desc read_session(const DPSESSIONDESC2& given, bool wide) {
  relan_session_desc session{sizeof session,
                             given.dwFlags & kGameFlags,
                             std::bit_cast<relan_guid>(given.guidInstance),
                             std::bit_cast<relan_guid>(given.guidApplication),
                             given.dwMaxPlayers == 0 ? kNoMaximum : given.dwMaxPlayers,
                             0,
                             {given.dwUser1, given.dwUser2, given.dwUser3, given.dwUser4}};
  copy_text(text_in(given.lpszSessionName, wide), session.name);
  copy_text(text_in(given.lpszPassword, wide), session.password);
  return session;
}

inline void read_name(const DPNAME* name, bool wide, relan_dp_entry& entry) {
  copy_text(name == nullptr ? "" : text_in(name->lpszShortName, wide), entry.short_name);
  copy_text(name == nullptr ? "" : text_in(name->lpszLongName, wide), entry.long_name);
}

}  // namespace relan::windows::dll
