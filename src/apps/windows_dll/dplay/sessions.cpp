// DirectPlay's methods for connections and for hosting and joining sessions.
#include "apps/windows_dll/dplay/interface.h"
#include "apps/windows_dll/dplay/providers.h"

namespace relan::windows::dll {
namespace {

// How long a join waits for the session to be listed. A lobby starts the host's game at the same time as
// ours.
constexpr DWORD kListingTimeoutMs = 3000;
constexpr DWORD kLobbyListingTimeoutMs = 60'000;
constexpr DWORD kListingPollMs = 5;

constexpr DWORD kServerFlags = DPSESSION_CLIENTSERVER | DPSESSION_MULTICASTSERVER | DPSESSION_SECURESERVER;

// Without an instance, a join takes the application's first session.
bool is_chosen(const SessionRecord& session, const SessionRecord& wish) {
  return instance_of(wish) == GUID() ? is_of_application(session, wish)
                                     : instance_of(session) == instance_of(wish);
}

}  // namespace

HRESULT DPlayInterface::EnumConnections(const GUID* /*application*/, LPDPENUMCONNECTIONSCALLBACK callback,
                                        void* context, DWORD flags) {
  if (!is_callback(callback)) return DPERR_INVALIDPARAMS;
  if ((flags & ~DWORD{DPCONNECTION_DIRECTPLAY | DPCONNECTION_DIRECTPLAYLOBBY}) != 0)
    return DPERR_INVALIDFLAGS;
  for (const ServiceProvider& provider : kProviders) {
    if (flags == DPCONNECTION_DIRECTPLAYLOBBY) break;
    Bytes address = provider_address(provider.guid);
    const Bytes name = DPlayPacker::to_bytes(wide_, [&](DPlayPacker& packer) {
      return DPNAME{sizeof(DPNAME), 0, {packer.add_text(provider.name)}};
    });
    if (callback(&provider.guid, address.data(), static_cast<DWORD>(address.size()),
                 reinterpret_cast<const DPNAME*>(name.data()), flags | DPCONNECTION_DIRECTPLAY, context) == 0)
      break;
  }
  return DP_OK;
}

// Uses only the service provider. A host name in the address is ignored: sessions are found in the room.
HRESULT DPlayInterface::InitializeConnection(void* address, DWORD flags) {
  GUID provider{};
  if (const HRESULT result = read_provider(address, provider); result != DP_OK) return result;
  if (flags != 0) return DPERR_INVALIDFLAGS;
  const std::lock_guard lock(state_.mutex);
  return state_.initialize(provider);
}

HRESULT DPlayInterface::connect(const GUID& provider, SessionRecord session, DWORD flags) {
  if (const std::lock_guard lock(state_.mutex); state_.initialize(provider) != DP_OK)
    return DPERR_UNAVAILABLE;
  if ((flags & DPOPEN_CREATE) == 0) return join(std::move(session), true, kLobbyListingTimeoutMs);
  session.lobby_instance = session.instance;
  return host(std::move(session), true);
}

HRESULT DPlayInterface::open(SessionOp op, const SessionRecord& session, bool waits) {
  return while_connecting(waits, [&] {
    const std::lock_guard lock(state_.mutex);
    const HRESULT result = state_.run(op, {}, encode_record(session));
    state_.is_joining = op == SessionOp::kDpJoin && result == DPERR_CONNECTING;
    state_.is_open = result == DP_OK;
    if (!state_.is_open) return result;
    state_.is_searching = false;
    state_.fetch();
    return result;
  });
}

HRESULT DPlayInterface::host(SessionRecord session, bool waits) {
  if ((session.flags & DPSESSION_MIGRATEHOST) != 0 && (session.flags & kServerFlags) != 0)
    return DPERR_INVALIDFLAGS;
  if ((session.flags & DPSESSION_SECURESERVER) != 0)
    log_unsupported("a DirectPlay session that players log on to");
  if ((session.flags & (DPSESSION_MIGRATEHOST | kServerFlags)) == 0)
    session.flags |= DPSESSION_MIGRATEHOST | kForcedMigration;
  const HRESULT result = open(SessionOp::kDpHost, session, waits);
  return result == DPERR_ALREADYINITIALIZED ? DPERR_CANTCREATESESSION : result;
}

// Lists sessions first: a lobby-launched game passes no instance, or one that it never enumerated.
HRESULT DPlayInterface::join(SessionRecord session, bool waits, DWORD listing_timeout_ms) {
  std::vector<SessionRecord> sessions;
  for (std::optional<DWORD> start; !state_.is_joining; Sleep(kListingPollMs)) {
    if (const HRESULT result = list_sessions({}, waits, sessions); result != DP_OK) return result;
    const auto found =
        std::ranges::find_if(sessions, [&](const SessionRecord& one) { return is_chosen(one, session); });
    if (found != sessions.end()) {
      if ((found->flags & DPSESSION_SECURESERVER) != 0)
        return unsupported("a DirectPlay session that players log on to", DPERR_LOGONDENIED);
      if ((found->flags & DPSESSION_NEWPLAYERSDISABLED) != 0) return DPERR_NONEWPLAYERS;
      session.instance = found->instance;
      break;
    }
    if (!start) start = GetTickCount();
    if (GetTickCount() - *start > listing_timeout_ms) return DPERR_NOSESSIONS;
  }
  return open(SessionOp::kDpJoin, session, waits);
}

HRESULT DPlayInterface::SecureOpen(const DPSESSIONDESC2* desc, DWORD flags,
                                   const DPSECURITYDESC* /*security*/, const DPCREDENTIALS* /*credentials*/) {
  if (!is_description(desc)) return DPERR_INVALIDPARAMS;
  if (const std::lock_guard lock(state_.mutex); state_.handle == 0 || state_.is_open)
    return state_.is_open ? DPERR_ALREADYINITIALIZED : DPERR_UNINITIALIZED;
  if ((flags & ~DWORD{DPOPEN_JOIN | DPOPEN_CREATE | DPOPEN_RETURNSTATUS}) != 0) return DPERR_INVALIDFLAGS;
  const bool waits = (flags & DPOPEN_RETURNSTATUS) == 0;
  const bool creates = (flags & (DPOPEN_JOIN | DPOPEN_CREATE)) == DPOPEN_CREATE;
  SessionRecord session;
  if (!read_session(creates ? *desc : without_name(*desc), wide_, session)) return DPERR_INVALIDPARAMS;
  return creates ? host(std::move(session), waits) : join(std::move(session), waits, kListingTimeoutMs);
}

HRESULT DPlayInterface::Close() {
  const std::lock_guard lock(state_.mutex);
  if (state_.handle == 0) return DPERR_UNINITIALIZED;
  state_.run(SessionOp::kDpClose);
  state_.leave();
  return DP_OK;
}

HRESULT DPlayInterface::GetSessionDesc(void* buffer, DWORD* size) {
  return with_state([&] {
    if (!state_.is_open) return DPERR_NOSESSIONS;
    return DPlayPacker::write(
        wide_, buffer, size, [&](DPlayPacker& packer) { return packer.describe(state_.roster.description); });
  });
}

HRESULT DPlayInterface::SetSessionDesc(DPSESSIONDESC2* desc, DWORD flags) {
  constexpr DWORD kChangeable =
      DPSESSION_NEWPLAYERSDISABLED | DPSESSION_JOINDISABLED | DPSESSION_NODATAMESSAGES | DPSESSION_PRIVATE;
  return with_state([&]() -> HRESULT {
    if (!state_.is_open) return DPERR_NOSESSIONS;
    SessionRecord next;
    if (!is_description(desc) || flags != 0 || !read_session(*desc, wide_, next)) return DPERR_INVALIDPARAMS;
    if (state_.is_lost) return DPERR_SESSIONLOST;
    if (!state_.roster.is_host) return DPERR_ACCESSDENIED;
    const SessionRecord& current = state_.roster.description;
    if (next.max_players < current.players || (next.flags & kServerFlags & ~current.flags) != 0)
      return DPERR_INVALIDPARAMS;
    next.flags = (next.flags & kChangeable) | (current.flags & ~kChangeable);
    const HRESULT result = state_.set_description(std::move(next));
    if (result == DP_OK) state_.notify({state_.roster.description});
    return result;
  });
}

// The figures are those of Microsoft's TCP/IP provider, from which games derive their buffers and timeouts.
HRESULT DPlayInterface::GetCaps(DPCAPS* caps, DWORD flags) {
  constexpr DWORD kBasic = DPCAPS_GUARANTEEDOPTIMIZED | DPCAPS_GUARANTEEDSUPPORTED | DPCAPS_ASYNCSUPPORTED;
  constexpr DWORD kOfProtocol = DPCAPS_ASYNCCANCELSUPPORTED | DPCAPS_ASYNCCANCELALLSUPPORTED |
                                DPCAPS_SENDPRIORITYSUPPORTED | DPCAPS_SENDTIMEOUTSUPPORTED;
  return with_state([&]() -> HRESULT {
    if (!can_write(caps) || caps->dwSize != sizeof *caps) return DPERR_INVALIDPARAMS;
    const bool is_guaranteed = (flags & DPGETCAPS_GUARANTEED) != 0;
    *caps = {.dwSize = sizeof *caps,
             .dwFlags = kBasic | (state_.roster.has_flag(DPSESSION_DIRECTPLAYPROTOCOL) ? kOfProtocol : 0) |
                        (state_.roster.is_host ? DPCAPS_ISHOST : 0U),
             .dwMaxBufferSize = is_guaranteed ? DWORD{RELAN_DP_MAX_LARGE_MESSAGE} : 65'479,
             .dwMaxPlayers = is_guaranteed ? 64U : 65'536U,
             .dwLatency = 500,
             .dwMaxLocalPlayers = 65'536,
             .dwHeaderLength = 20,
             .dwTimeout = 5000};
    return DP_OK;
  });
}

}  // namespace relan::windows::dll
