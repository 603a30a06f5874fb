#include "apps/windows_dll/dplay/packer.h"

#include "core/bytes/text.h"

namespace relan::windows::dll {
namespace {

constexpr size_t kMaxPasswordSize = sizeof(relan_session_desc::password) - 1;

bool read_field(const void* text, bool wide, size_t max_size, std::string& field) {
  const auto whole = read_text(text, wide);
  if (whole) field = cut_utf8(*whole, max_size);
  return whole.has_value();
}

}  // namespace

std::optional<std::string> read_text(const void* text, bool wide) {
  const auto read = [](const auto* typed) {
    return typed == nullptr || can_read_text(typed) ? std::optional(to_utf8(typed)) : std::nullopt;
  };
  return wide ? read(static_cast<const wchar_t*>(text)) : read(static_cast<const char*>(text));
}

bool read_name(const DPNAME* name, bool wide, SessionRecord& entry) {
  if (name != nullptr && !can_read(name)) return false;
  const DPNAME given = name != nullptr ? *name : DPNAME();
  entry.flags &= ~(kNoShortName | kNoLongName);
  entry.flags |=
      (given.lpszShortName == nullptr ? kNoShortName : 0) | (given.lpszLongName == nullptr ? kNoLongName : 0);
  return read_field(given.lpszShortName, wide, RELAN_DP_MAX_NAME, entry.name) &&
         read_field(given.lpszLongName, wide, RELAN_DP_MAX_NAME, entry.long_name);
}

bool read_session(const DPSESSIONDESC2& desc, bool wide, SessionRecord& session) {
  session = {{.type = DPSYS_SETSESSIONDESC,
              .flags = desc.dwFlags & kGameFlags & ~kForcedMigration,
              .players = desc.dwCurrentPlayers,
              .max_players = desc.dwMaxPlayers == 0 ? kNoMaximum : desc.dwMaxPlayers,
              .user = {desc.dwUser1, desc.dwUser2, desc.dwUser3, desc.dwUser4},
              .instance = std::bit_cast<SessionRecord::Guid>(desc.guidInstance),
              .application = std::bit_cast<SessionRecord::Guid>(desc.guidApplication),
              .is_unnamed = desc.lpszSessionName == nullptr}};
  return read_field(desc.lpszSessionName, wide, RELAN_DP_MAX_NAME, session.name) &&
         read_field(desc.lpszPassword, wide, kMaxPasswordSize, session.long_name);
}

GUID instance_of(const SessionRecord& session) {
  return std::bit_cast<GUID>(session.lobby_instance != SessionRecord::Guid() ? session.lobby_instance
                                                                             : session.instance);
}

HRESULT reserve(size_t needed, void* buffer, DWORD* size) {
  if (!is_buffer(buffer, size)) return DPERR_INVALIDPARAMS;
  const bool fits = needed == 0 || (buffer != nullptr && *size >= needed);
  if (fits && !can_write(buffer, needed)) return DPERR_INVALIDPARAMS;
  *size = static_cast<DWORD>(needed);
  return fits ? DP_OK : DPERR_BUFFERTOOSMALL;
}

HRESULT copy_to_game(ByteView bytes, void* buffer, DWORD* size) {
  const HRESULT result = reserve(bytes.size(), buffer, size);
  if (result == DP_OK) std::ranges::copy(bytes, static_cast<uint8_t*>(buffer));
  return result;
}

void* DPlayPacker::add(ByteView bytes, size_t alignment) {
  if (bytes.empty()) return nullptr;
  const size_t start = (size_ + alignment - 1) / alignment * alignment;
  size_ = start + bytes.size();
  return buffer_ == nullptr ? nullptr : std::memcpy(buffer_ + start, bytes.data(), bytes.size());
}

wchar_t* DPlayPacker::add_text(std::string_view text, bool is_null) {
  if (is_null && text.empty()) return nullptr;
  const auto add_string = [&](const auto& string) {
    return static_cast<wchar_t*>(
        add(bytes_in(string.c_str(), (string.size() + 1) * sizeof string[0]), sizeof string[0]));
  };
  return wide_ ? add_string(from_utf8<wchar_t>(text)) : add_string(from_utf8<char>(text));
}

DPNAME DPlayPacker::name_of(const SessionRecord& entry) {
  return {sizeof(DPNAME),
          0,
          {add_text(entry.name, (entry.flags & kNoShortName) != 0)},
          {add_text(entry.long_name, (entry.flags & kNoLongName) != 0)}};
}

DPSESSIONDESC2 DPlayPacker::describe(const SessionRecord& session) {
  const uint32_t hidden =
      (session.flags & kForcedMigration) != 0 ? kForcedMigration | DPSESSION_MIGRATEHOST : 0;
  return {sizeof(DPSESSIONDESC2),
          session.flags & kGameFlags & ~hidden,
          instance_of(session),
          std::bit_cast<GUID>(session.application),
          session.max_players == kNoMaximum ? 0 : session.max_players,
          session.players,
          {add_text(session.name, session.is_unnamed != 0)},
          {add_text(session.long_name, true)},
          0,
          0,
          session.user[0],
          session.user[1],
          session.user[2],
          session.user[3]};
}

}  // namespace relan::windows::dll
