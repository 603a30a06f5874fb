// DirectPlay's methods for connections and for finding, hosting and joining sessions.
#include "apps/windows_dll/dplay/dp_address.h"
#include "apps/windows_dll/dplay/interface.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kPollMs = 5;
constexpr DWORD kDefaultTimeoutMs = 1000;
// Games choose timeouts for a LAN, but the first replies have to cross the internet.
constexpr DWORD kMinTimeoutMs = 300;
constexpr DWORD kListingTimeoutMs = 3000;  // how long join() waits for the session to be listed

// If `waits`, repeats `attempt` while it returns DPERR_CONNECTING. librelan ends that state within seconds.
HRESULT while_connecting(bool waits, const std::function<HRESULT()>& attempt) {
  HRESULT result = attempt();
  for (; waits && result == DPERR_CONNECTING; result = attempt()) Sleep(kPollMs);
  return result;
}

bool is_valid(const DPSESSIONDESC2* desc) { return desc != nullptr && desc->dwSize == sizeof *desc; }

// Applies EnumSessions()' filters. Only the session host can verify a password, so any password matches.
bool is_wanted(const relan_session_desc& session, DWORD flags, bool has_password) {
  const bool closed = (session.flags & (DPSESSION_JOINDISABLED | DPSESSION_NEWPLAYERSDISABLED)) != 0;
  const bool full = session.max_players != 0 && session.players >= session.max_players;
  if ((flags & DPENUMSESSIONS_ALL) == 0 && (closed || full)) return false;
  return session.has_password == 0 || has_password ||
         ((flags & DPENUMSESSIONS_PASSWORDREQUIRED) != 0 && (session.flags & DPSESSION_PRIVATE) == 0);
}

}  // namespace

HRESULT DPlayInterface::EnumConnections(const GUID* /*application*/, LPDPENUMCONNECTIONSCALLBACK callback,
                                        void* context, DWORD flags) {
  if (callback == nullptr) return DPERR_INVALIDPARAMS;
  if ((flags & ~DWORD{DPCONNECTION_DIRECTPLAY | DPCONNECTION_DIRECTPLAYLOBBY}) != 0)
    return DPERR_INVALIDFLAGS;
  for (const ServiceProvider& provider : kProviders) {
    if (flags == DPCONNECTION_DIRECTPLAYLOBBY) break;
    Bytes address = provider_address(provider.guid);
    const Bytes name = DPlayPacker::to_bytes(
        wide_, [&](DPlayPacker& packer) { return DPNAME{sizeof(DPNAME), 0, {packer.add(provider.name)}}; });
    if (callback(&provider.guid, address.data(), static_cast<DWORD>(address.size()),
                 reinterpret_cast<const DPNAME*>(name.data()), DPCONNECTION_DIRECTPLAY, context) == 0)
      break;
  }
  return DP_OK;
}

// Uses only the service provider. A host name in the address is ignored: sessions are found in the room.
HRESULT DPlayInterface::InitializeConnection(void* address, DWORD flags) {
  if (flags != 0) return DPERR_INVALIDFLAGS;
  if (address == nullptr) return DPERR_INVALIDPARAMS;
  const ByteView head = bytes_in(address, kChunkHead + sizeof(DWORD));
  const GUID first = winsock::load<GUID>(head).value();
  const DWORD size = first == DPAID_TotalSize ? winsock::load<DWORD>(head.subspan(kChunkHead)).value()
                                              : kChunkHead + sizeof(GUID);
  for (const DpAddressChunk& chunk :
       parse_dp_address(bytes_in(address, size)).value_or(std::vector<DpAddressChunk>())) {
    if (std::bit_cast<GUID>(chunk.type) != DPAID_ServiceProvider) continue;
    const std::lock_guard lock(state_.mutex);
    return state_.initialize(winsock::load<GUID>(chunk.data).value_or(GUID()));
  }
  return DPERR_UNAVAILABLE;
}

HRESULT DPlayInterface::list_sessions(const GUID& application, bool waits,
                                      std::vector<relan_session_desc>& sessions) {
  return while_connecting(waits, [&] {
    const std::lock_guard lock(state_.mutex);
    return state_.list(BrokerCall(SessionOp::kDpSessions, state_.handle)
                           .name_in(application == GUID() ? nullptr : &application, sizeof application),
                       sessions);
  });
}

HRESULT DPlayInterface::EnumSessions(DPSESSIONDESC2* desc, DWORD timeout_ms,
                                     LPDPENUMSESSIONSCALLBACK2 callback, void* context, DWORD flags) {
  if (const std::lock_guard lock(state_.mutex); state_.handle == 0 || state_.is_open)
    return state_.is_open ? DPERR_GENERIC : DPERR_UNINITIALIZED;
  if ((flags & DPENUMSESSIONS_STOPASYNC) != 0) return DP_OK;
  if (!is_valid(desc) || callback == nullptr) return DPERR_INVALIDPARAMS;
  const bool waits = (flags & DPENUMSESSIONS_ASYNC) == 0;
  const bool returns_status = (flags & DPENUMSESSIONS_RETURNSTATUS) != 0;
  const bool has_password = !text_in(desc->lpszPassword, wide_).empty();
  if (timeout_ms == 0) timeout_ms = kDefaultTimeoutMs;
  // Returns whether to continue the enumeration.
  const auto offer = [&](const relan_session_desc& session) {
    const Bytes packed =
        DPlayPacker::to_bytes(wide_, [&](DPlayPacker& packer) { return packer.describe(session); });
    return !is_wanted(session, flags, has_password) ||
           callback(reinterpret_cast<const DPSESSIONDESC2*>(packed.data()), &timeout_ms, 0, context) != 0;
  };
  do {
    std::vector<relan_session_desc> sessions;
    HRESULT result = list_sessions(desc->guidApplication, waits && !returns_status, sessions);
    if (result == DP_OK && waits) {
      Sleep(std::max(timeout_ms, sessions.empty() ? kMinTimeoutMs : 0));
      result = list_sessions(desc->guidApplication, true, sessions);
    }
    if (result != DP_OK && (result != DPERR_CONNECTING || returns_status)) return result;
    if (!std::ranges::all_of(sessions, offer)) return DP_OK;
  } while (callback(nullptr, &timeout_ms, DPESC_TIMEDOUT, context) != 0 && waits);
  return DP_OK;
}

HRESULT DPlayInterface::host(relan_session_desc session, bool waits) {
  if ((session.flags & (DPSESSION_MIGRATEHOST | DPSESSION_CLIENTSERVER)) == 0)
    session.flags |= DPSESSION_MIGRATEHOST | kForcedMigration;
  return while_connecting(waits, [&] {
    const std::lock_guard lock(state_.mutex);
    const HRESULT result = state_.exchange(SessionOp::kDpHost, session);
    if (result == DP_OK) state_.enter(session);
    state_.is_host = result == DP_OK;
    return result == DPERR_ALREADYINITIALIZED ? DPERR_CANTCREATESESSION : result;
  });
}

// Lists sessions first: a lobby-launched game passes no instance, or one that it never enumerated.
HRESULT DPlayInterface::join(const relan_session_desc& desc, bool waits) {
  const auto instance = std::bit_cast<GUID>(desc.instance);
  std::vector<relan_session_desc> sessions;
  const auto matches = [&](const relan_session_desc& one) {
    return instance == GUID() || std::bit_cast<GUID>(one.instance) == instance;
  };
  relan_guid chosen = desc.instance;
  for (const DWORD start = GetTickCount(); !state_.is_joining; Sleep(kPollMs)) {
    if (const HRESULT result = list_sessions(
            instance == GUID() ? std::bit_cast<GUID>(desc.application) : GUID(), waits, sessions);
        result != DP_OK)
      return result;
    if (const auto found = std::ranges::find_if(sessions, matches); found != sessions.end()) {
      if ((found->flags & DPSESSION_NEWPLAYERSDISABLED) != 0) return DPERR_NONEWPLAYERS;
      chosen = found->instance;
      break;
    }
    if (GetTickCount() - start > kListingTimeoutMs) return DPERR_NOSESSIONS;
  }
  return while_connecting(waits, [&] {
    const std::lock_guard lock(state_.mutex);
    const HRESULT result = DPlayState::run(BrokerCall(SessionOp::kDpJoin, state_.handle)
                                               .name_in(&chosen, sizeof chosen)
                                               .data_in(bytes_of(desc.password)));
    state_.is_joining = result == DPERR_CONNECTING;
    if (result == DP_OK) state_.enter(state_.session());
    return result;
  });
}

HRESULT DPlayInterface::SecureOpen(const DPSESSIONDESC2* desc, DWORD flags,
                                   const DPSECURITYDESC* /*security*/, const DPCREDENTIALS* /*credentials*/) {
  if (const std::lock_guard lock(state_.mutex); state_.handle == 0 || state_.is_open)
    return state_.is_open ? DPERR_ALREADYINITIALIZED : DPERR_UNINITIALIZED;
  if (!is_valid(desc)) return DPERR_INVALIDPARAMS;
  if ((flags & ~DWORD{DPOPEN_JOIN | DPOPEN_CREATE | DPOPEN_RETURNSTATUS}) != 0) return DPERR_INVALIDFLAGS;
  const bool waits = (flags & DPOPEN_RETURNSTATUS) == 0;
  // A join must not read the name, which may be a dangling pointer from an enumeration.
  DPSESSIONDESC2 nameless = *desc;
  nameless.lpszSessionName = nullptr;
  if ((flags & DPOPEN_CREATE) == 0) return join(read_session(nameless, wide_), waits);
  if ((desc->dwFlags & DPSESSION_SECURESERVER) != 0)
    return unsupported("DPSESSION_SECURESERVER", DPERR_CANTLOADSECURITYPACKAGE);
  return host(read_session(*desc, wide_), waits);
}

HRESULT DPlayInterface::Close() {
  const std::lock_guard lock(state_.mutex);
  if (state_.handle == 0) return DPERR_UNINITIALIZED;
  state_.run(SessionOp::kDpClose);
  state_.leave();
  return DP_OK;
}

HRESULT DPlayInterface::GetSessionDesc(void* buffer, DWORD* size) {
  const std::lock_guard lock(state_.mutex);
  if (const HRESULT result = state_.check_open(); result != DP_OK) return result;
  return DPlayPacker::write(wide_, buffer, size, [session = state_.session()](DPlayPacker& packer) {
    return packer.describe(session);
  });
}

HRESULT DPlayInterface::SetSessionDesc(DPSESSIONDESC2* desc, DWORD flags) {
  const std::lock_guard lock(state_.mutex);
  if (const HRESULT result = state_.check_open(); result != DP_OK) return result;
  if (!is_valid(desc) || flags != 0) return DPERR_INVALIDPARAMS;
  relan_session_desc session = read_session(*desc, wide_);
  state_.fetch();
  if (state_.is_lost) return DPERR_SESSIONLOST;
  if (session.max_players < state_.session().players) return DPERR_INVALIDPARAMS;
  constexpr DWORD kChangeable =
      DPSESSION_NEWPLAYERSDISABLED | DPSESSION_JOINDISABLED | DPSESSION_NODATAMESSAGES | DPSESSION_PRIVATE;
  session.flags = (session.flags & kChangeable) | (state_.session_flags & ~kChangeable) | state_.server << 16;
  return notify_local(state_.exchange(SessionOp::kDpSetSession, session), DPSYS_SETSESSIONDESC, {});
}

HRESULT DPlayInterface::GetCaps(DPCAPS* caps, DWORD /*flags*/) {
  constexpr DWORD kLatencyMs = 50;
  const std::lock_guard lock(state_.mutex);
  if (state_.handle == 0) return DPERR_UNINITIALIZED;
  if (caps == nullptr || caps->dwSize != sizeof *caps) return DPERR_INVALIDPARAMS;
  const DWORD supported = DPCAPS_GUARANTEEDOPTIMIZED | DPCAPS_GUARANTEEDSUPPORTED | DPCAPS_ASYNCSUPPORTED |
                          DPCAPS_ASYNCCANCELSUPPORTED | DPCAPS_ASYNCCANCELALLSUPPORTED |
                          DPCAPS_SENDPRIORITYSUPPORTED | DPCAPS_SENDTIMEOUTSUPPORTED;
  *caps = {.dwSize = sizeof *caps,
           .dwFlags = supported | (state_.is_host ? DPCAPS_ISHOST : 0U),
           .dwMaxBufferSize = RELAN_SESSION_MAX_MESSAGE,
           .dwMaxPlayers = kNoMaximum,
           .dwHundredBaud = 100'000,
           .dwLatency = kLatencyMs,
           .dwMaxLocalPlayers = 64,
           .dwTimeout = kDefaultTimeoutMs};
  return DP_OK;
}

}  // namespace relan::windows::dll
