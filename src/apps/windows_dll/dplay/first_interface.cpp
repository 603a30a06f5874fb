#include "apps/windows_dll/dplay/first_interface.h"

namespace relan::windows::dll {
namespace {

template <typename Callback>
struct FirstCallback {
  Callback function;
  void* context;
};

// A DPSESSIONDESC2 with the strings that it points to.
struct LaterDescription : NonCopyable {
  explicit LaterDescription(const DPSESSIONDESC& first)
      : name(first.szSessionName, strnlen(first.szSessionName, sizeof first.szSessionName)),
        password(first.szPassword, strnlen(first.szPassword, sizeof first.szPassword)),
        desc{.dwSize = sizeof desc,
             .guidApplication = first.guidSession,
             .dwMaxPlayers = first.dwMaxPlayers,
             .dwUser1 = first.dwUser1,
             .dwUser2 = first.dwUser2,
             .dwUser3 = first.dwUser3,
             .dwUser4 = first.dwUser4} {
    desc.lpszSessionNameA = name.data();
    desc.lpszPasswordA = password.data();
  }

  std::string name;
  std::string password;
  DPSESSIONDESC2 desc;
};

DPNAME later_name(char* short_name, char* long_name) {
  DPNAME name{.dwSize = sizeof name};
  name.lpszShortNameA = short_name;
  name.lpszLongNameA = long_name;
  return name;
}

BOOL CALLBACK offer_first_session(const DPSESSIONDESC2* found, DWORD* timeout_ms, DWORD flags,
                                  void* context) {
  const auto& callback = *static_cast<FirstCallback<LPDPENUMSESSIONSCALLBACK>*>(context);
  if (found == nullptr) return callback.function(nullptr, callback.context, timeout_ms, flags);
  DPSESSIONDESC first{.dwSize = sizeof first,
                      .guidSession = found->guidApplication,
                      .dwSession = found->guidInstance.Data1,
                      .dwMaxPlayers = found->dwMaxPlayers,
                      .dwCurrentPlayers = found->dwCurrentPlayers,
                      .dwUser1 = found->dwUser1,
                      .dwUser2 = found->dwUser2,
                      .dwUser3 = found->dwUser3,
                      .dwUser4 = found->dwUser4};
  fill_field(to_utf8(found->lpszSessionNameA), first.szSessionName);
  return callback.function(&first, callback.context, timeout_ms, flags);
}

// Names are never null here, and groups are told apart by a flag.
BOOL CALLBACK offer_first_entry(DPID id, DWORD type, const DPNAME* name, DWORD flags, void* context) {
  const auto& callback = *static_cast<FirstCallback<LPDPENUMPLAYERSCALLBACK>*>(context);
  std::array<char, 1> empty{};
  const auto or_empty = [&](char* text) { return text != nullptr ? text : empty.data(); };
  flags = (flags & ~DWORD{DPENUMPLAYERS_GROUP}) | (type == DPPLAYERTYPE_GROUP ? DPENUMPLAYERS_GROUP : 0U);
  return callback.function(id, or_empty(name->lpszShortNameA), or_empty(name->lpszLongNameA), flags,
                           callback.context);
}

// DirectX 1's DPCAPS ends after dwLatency.
HRESULT get_first_caps(DPCAPS* caps, const std::function<HRESULT(DPCAPS*)>& get) {
  constexpr DWORD kShortest = offsetof(DPCAPS, dwMaxLocalPlayers);
  constexpr DWORD kNameService = 0x1;
  constexpr DWORD kGuaranteed = 0x4;
  if (!can_read(caps, kShortest) || caps->dwSize < kShortest || caps->dwSize > sizeof *caps ||
      !can_write(caps, caps->dwSize))
    return DPERR_INVALIDPARAMS;
  DPCAPS whole{.dwSize = sizeof whole};
  if (const HRESULT result = get(&whole); result != DP_OK) return result;
  whole.dwSize = caps->dwSize;
  whole.dwFlags |= kNameService | kGuaranteed;
  std::memcpy(caps, &whole, whole.dwSize);
  return DP_OK;
}

// A null size means that the game does not want this name.
HRESULT copy_first_name(std::string_view utf8, char* buffer, DWORD* size) {
  const std::string ansi = from_utf8<char>(utf8);
  return size == nullptr ? DP_OK : copy_to_game(bytes_in(ansi.c_str(), ansi.size() + 1), buffer, size);
}

}  // namespace

GUID FirstInterface::find_session(DWORD number) {
  const std::lock_guard lock(state_.mutex);
  if (const GUID own = instance_of(state_.roster.description); state_.is_open && own.Data1 == number)
    return own;
  for (const SessionRecord& session : state_.found_sessions) {
    if (instance_of(session).Data1 == number) return instance_of(session);
  }
  return {};
}

HRESULT FirstInterface::GetCaps(DPCAPS* caps) {
  return get_first_caps(caps, [&](DPCAPS* whole) { return play_.GetCaps(whole, 0); });
}

HRESULT FirstInterface::GetPlayerCaps(DPID id, DPCAPS* caps) {
  return get_first_caps(caps, [&](DPCAPS* whole) { return play_.GetPlayerCaps(id, whole, 0); });
}

HRESULT FirstInterface::EnumSessions(DPSESSIONDESC* desc, DWORD timeout_ms, LPDPENUMSESSIONSCALLBACK callback,
                                     void* context, DWORD flags) {
  if (!can_read(desc) || !is_callback(callback)) return DPERR_INVALIDPARAMS;
  FirstCallback<LPDPENUMSESSIONSCALLBACK> first{callback, context};
  LaterDescription later(*desc);
  return play_.EnumSessions(&later.desc, timeout_ms, offer_first_session, &first, flags);
}

// The first DirectPlay moves a session to a new host by itself.
HRESULT FirstInterface::Open(DPSESSIONDESC* desc) {
  if (!can_write(desc)) return DPERR_INVALIDPARAMS;
  LaterDescription later(*desc);
  const bool creates = (desc->dwFlags & DPOPEN_CREATE) != 0;
  later.desc.dwFlags = DPSESSION_MIGRATEHOST;
  later.desc.guidInstance = find_session(desc->dwSession);
  if (!creates && desc->dwSession != 0 && later.desc.guidInstance == GUID()) return DPERR_NOSESSIONS;
  const HRESULT result = play_.Open(&later.desc, creates ? DPOPEN_CREATE : DPOPEN_JOIN);
  const std::lock_guard lock(state_.mutex);
  if (result == DP_OK) desc->dwSession = instance_of(state_.roster.description).Data1;
  return result;
}

HRESULT FirstInterface::EnableNewPlayers(BOOL enables) {
  const std::lock_guard lock(state_.mutex);
  state_.fetch();
  if (!state_.is_open) return DPERR_NOSESSIONS;
  SessionRecord session = state_.roster.description;
  session.flags &= ~DWORD{DPSESSION_NEWPLAYERSDISABLED};
  if (enables == 0) session.flags |= DPSESSION_NEWPLAYERSDISABLED;
  return state_.set_description(std::move(session));
}

// The game owns the event.
HRESULT FirstInterface::CreatePlayer(DPID* id, char* short_name, char* long_name, HANDLE* event) {
  if (!is_optional_output(event)) return DPERR_INVALIDPARAMS;
  os::Handle created(event != nullptr ? CreateEventW(nullptr, FALSE, FALSE, nullptr) : nullptr);
  DPNAME name = later_name(short_name, long_name);
  const HRESULT result = play_.CreatePlayer(id, &name, created.get(), nullptr, 0, 0);
  if (result == DP_OK && event != nullptr) *event = created.release();
  return result;
}

HRESULT FirstInterface::CreateGroup(DPID* id, char* short_name, char* long_name) {
  DPNAME name = later_name(short_name, long_name);
  return play_.CreateGroup(id, &name, nullptr, 0, 0);
}

HRESULT FirstInterface::EnumPlayers(DWORD session, LPDPENUMPLAYERSCALLBACK callback, void* context,
                                    DWORD flags) {
  FirstCallback<LPDPENUMPLAYERSCALLBACK> first{callback, context};
  GUID instance = find_session(session);
  return is_callback(callback) ? play_.EnumPlayers(&instance, offer_first_entry, &first, flags)
                               : DPERR_INVALIDPARAMS;
}

HRESULT FirstInterface::EnumGroups(DWORD session, LPDPENUMPLAYERSCALLBACK callback, void* context,
                                   DWORD flags) {
  FirstCallback<LPDPENUMPLAYERSCALLBACK> first{callback, context};
  GUID instance = find_session(session);
  return is_callback(callback) ? play_.EnumGroups(&instance, offer_first_entry, &first, flags)
                               : DPERR_INVALIDPARAMS;
}

HRESULT FirstInterface::EnumGroupPlayers(DPID group, LPDPENUMPLAYERSCALLBACK callback, void* context,
                                         DWORD flags) {
  FirstCallback<LPDPENUMPLAYERSCALLBACK> first{callback, context};
  return is_callback(callback) ? play_.EnumGroupPlayers(group, nullptr, offer_first_entry, &first, flags)
                               : DPERR_INVALIDPARAMS;
}

// This and SetPlayerName() also take a group.
HRESULT FirstInterface::GetPlayerName(DPID id, char* short_name, DWORD* short_size, char* long_name,
                                      DWORD* long_size) {
  const std::lock_guard lock(state_.mutex);
  state_.fetch();
  const DPlayRoster::Entry* entry = state_.roster.find_visible(id);
  if (entry == nullptr) return DPERR_INVALIDPLAYER;
  const HRESULT first = copy_first_name(entry->name, short_name, short_size);
  const HRESULT second = copy_first_name(entry->long_name, long_name, long_size);
  return first != DP_OK ? first : second;
}

HRESULT FirstInterface::SetPlayerName(DPID id, char* short_name, char* long_name) {
  DPNAME name = later_name(short_name, long_name);
  const HRESULT result = play_.SetGroupName(id, &name, 0);
  return result != DPERR_INVALIDGROUP ? result : play_.SetPlayerName(id, &name, 0);
}

}  // namespace relan::windows::dll
