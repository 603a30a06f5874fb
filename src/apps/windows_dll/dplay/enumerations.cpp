// DirectPlay's methods that list sessions, players and groups.
#include "apps/windows_dll/dplay/interface.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kDefaultSearchMs = 1000;
// Games choose timeouts for a LAN, but the first replies have to cross the internet.
constexpr DWORD kMinSearchMs = 300;
// The broker ends each question to a host after 5 s, but a host that announces anew is asked anew.
constexpr DWORD kMaxAnswerWaitMs = 6000;

// Applies EnumSessions()' filters. Without a password, DPSESSION_PRIVATE means nothing.
bool is_listed(const SessionRecord& session, const SessionRecord& wish, DWORD flags) {
  const bool closed = (session.flags & (DPSESSION_JOINDISABLED | DPSESSION_NEWPLAYERSDISABLED)) != 0;
  const bool full = session.max_players != 0 && session.players >= session.max_players;
  if (!is_of_application(session, wish) || ((flags & DPENUMSESSIONS_ALL) == 0 && (closed || full)))
    return false;
  return (session.flags & DPSESSION_PASSWORDREQUIRED) == 0 ||
         session.verdict == SessionRecord::kPasswordMatches ||
         ((flags & DPENUMSESSIONS_PASSWORDREQUIRED) != 0 && (session.flags & DPSESSION_PRIVATE) == 0);
}

HRESULT select_entries(DPlayRoster& roster, bool groups, std::optional<DPID> group, DWORD flags,
                       std::vector<DPlayRoster::Listed>& listed) {
  const DPlayRoster::Entry* container = group ? roster.find_visible(*group, true) : nullptr;
  if (group && container == nullptr) return DPERR_INVALIDGROUP;
  if (!groups) listed = roster.list_players(container, flags);
  if (groups || (!group && (flags & DPENUMPLAYERS_GROUP) != 0))
    std::ranges::move(roster.list_groups(container, flags), std::back_inserter(listed));
  return DP_OK;
}

}  // namespace

// If `waits`, also waits until each host has said whether the password is right.
HRESULT DPlayInterface::list_sessions(const SessionRecord& wish, bool waits,
                                      std::vector<SessionRecord>& sessions) {
  Bytes name;
  LittleWriter(name).bytes(wish.application).bytes(bytes_of(wish.long_name));
  std::optional<DWORD> asked_at;
  return while_connecting(waits, [&] {
    const std::lock_guard lock(state_.mutex);
    const HRESULT result = state_.list(SessionOp::kDpSessions, name, sessions);
    if (std::ranges::count(sessions, SessionRecord::kPasswordPending, &SessionRecord::verdict) == 0)
      return result;
    if (!asked_at) asked_at = GetTickCount();
    return waits && GetTickCount() - *asked_at < kMaxAnswerWaitMs ? DPERR_CONNECTING : result;
  });
}

// Updates found_sessions. The call that starts an asynchronous search reports what the previous search found.
HRESULT DPlayInterface::search(const SessionRecord& wish, DWORD timeout_ms, DWORD flags) {
  const bool stops = (flags & DPENUMSESSIONS_STOPASYNC) != 0;
  const bool is_async = (flags & DPENUMSESSIONS_ASYNC) != 0 && !stops;
  const bool returns_status = (flags & DPENUMSESSIONS_RETURNSTATUS) != 0;
  const auto is_unwanted = [&](const SessionRecord& session) { return !is_listed(session, wish, flags); };
  std::vector<SessionRecord> sessions;
  HRESULT result = stops ? DP_OK : list_sessions(wish, !is_async && !returns_status, sessions);
  if (result == DP_OK && !is_async && !stops) {
    Sleep(std::max(timeout_ms, std::ranges::all_of(sessions, is_unwanted) ? kMinSearchMs : 0));
    result = list_sessions(wish, true, sessions);
  }
  if (result != DP_OK && (result != DPERR_CONNECTING || returns_status)) return result;
  const std::lock_guard lock(state_.mutex);
  if (std::exchange(state_.is_searching, is_async) || !is_async) {
    std::erase_if(sessions, is_unwanted);
    state_.found_sessions = std::move(sessions);
  }
  std::erase_if(state_.found_sessions,
                [&](const SessionRecord& session) { return !is_of_application(session, wish); });
  return DP_OK;
}

HRESULT DPlayInterface::EnumSessions(DPSESSIONDESC2* desc, DWORD timeout_ms,
                                     LPDPENUMSESSIONSCALLBACK2 callback, void* context, DWORD flags) {
  constexpr DWORD kPreviousSessions = 0x4;  // a flag of the first IDirectPlay, without effect
  constexpr DWORD kKnownFlags = DPENUMSESSIONS_AVAILABLE | DPENUMSESSIONS_ALL | kPreviousSessions |
                                DPENUMSESSIONS_ASYNC | DPENUMSESSIONS_STOPASYNC |
                                DPENUMSESSIONS_PASSWORDREQUIRED | DPENUMSESSIONS_RETURNSTATUS;
  const bool stops = (flags & DPENUMSESSIONS_STOPASYNC) != 0;
  std::unique_lock lock(state_.mutex);
  if (state_.handle == 0) return DPERR_UNINITIALIZED;
  if ((flags & ~kKnownFlags) != 0) return DPERR_INVALIDPARAMS;
  if (state_.is_open) return stops ? DP_OK : DPERR_GENERIC;
  lock.unlock();
  SessionRecord wish;
  if (!is_description(desc) || !is_callback(callback) || !read_session(without_name(*desc), wide_, wish))
    return stops ? search(wish, 0, flags) : DPERR_INVALIDPARAMS;
  if (timeout_ms == 0) timeout_ms = kDefaultSearchMs;
  // Returns whether to continue the enumeration.
  const auto offer = [&](const SessionRecord& session) {
    const Bytes packed =
        DPlayPacker::to_bytes(wide_, [&](DPlayPacker& packer) { return packer.describe(session); });
    return callback(reinterpret_cast<const DPSESSIONDESC2*>(packed.data()), &timeout_ms, 0, context) != 0;
  };
  for (bool goes_on = true; goes_on;) {
    if (const HRESULT result = search(wish, timeout_ms, flags); result != DP_OK) return result;
    lock.lock();
    const std::vector<SessionRecord> sessions = state_.found_sessions;
    ++state_.enumerations;
    lock.unlock();
    goes_on = std::ranges::all_of(sessions, offer) &&
              callback(nullptr, &timeout_ms, DPESC_TIMEDOUT, context) != 0 &&
              (flags & (DPENUMSESSIONS_ASYNC | DPENUMSESSIONS_STOPASYNC)) == 0;
    const std::lock_guard relock(state_.mutex);
    --state_.enumerations;
  }
  return DP_OK;
}

// DirectPlay lists the players only of a session that it has found, and not from EnumSessions()' callback.
HRESULT DPlayInterface::preview(const GUID& instance, DPlayRoster& roster) {
  const auto found = std::ranges::find(state_.found_sessions, instance, instance_of);
  if (found == state_.found_sessions.end()) return DPERR_NOSESSIONS;
  if (state_.enumerations > 0) return DPERR_GENERIC;
  if ((found->flags & DPSESSION_SECURESERVER) != 0) return DPERR_ACCESSDENIED;
  roster.apply(*found);
  std::vector<SessionRecord> records;
  const DWORD asked_at = GetTickCount();
  const HRESULT result = while_connecting(true, [&] {
    return GetTickCount() - asked_at < kMaxAnswerWaitMs
               ? state_.list(SessionOp::kDpPreview, found->instance, records)
               : DPERR_NOCONNECTION;
  });
  for (const SessionRecord& record : records) roster.apply(record);
  for (Entry& player : roster.players)
    player.is_visible =
        !roster.has_flag(DPSESSION_CLIENTSERVER) || roster.to_game(player.id) == DPID_SERVERPLAYER;
  return result;
}

HRESULT DPlayInterface::enumerate(bool groups, std::optional<DPID> group, const GUID* instance,
                                  LPDPENUMPLAYERSCALLBACK2 callback, void* context, DWORD flags) {
  std::vector<DPlayRoster::Listed> listed;
  const HRESULT result = with_state([&]() -> HRESULT {
    const bool names_session = (flags & DPENUMPLAYERS_SESSION) != 0;
    if (!is_callback(callback) || (names_session && !can_read(instance))) return DPERR_INVALIDPARAMS;
    if (state_.is_open && (!names_session || *instance == instance_of(state_.roster.description)))
      return select_entries(state_.roster, groups, group, flags, listed);
    if (!names_session) return DPERR_NOSESSIONS;
    DPlayRoster other;
    const HRESULT outcome = preview(*instance, other);
    return outcome == DP_OK ? select_entries(other, groups, group, flags, listed) : outcome;
  });
  for (const DPlayRoster::Listed& one : listed) {
    const Bytes name =
        DPlayPacker::to_bytes(wide_, [&](DPlayPacker& packer) { return packer.name_of(one.entry); });
    if (callback(one.game_id, one.entry.is_group != 0 ? DPPLAYERTYPE_GROUP : DPPLAYERTYPE_PLAYER,
                 reinterpret_cast<const DPNAME*>(name.data()), one.flags, context) == 0)
      break;
  }
  return result;
}

}  // namespace relan::windows::dll
