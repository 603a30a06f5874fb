#include "apps/windows_dll/dplay/state.h"

#include "apps/windows_dll/dplay/dp_address.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kFullQueuePauseMs = 50;
constexpr DPID kFirstPlayer = 0x10000;  // librelan's player ids start here

size_t cost_of(const DPlayState::Message& message) {
  return sizeof message + message.data.size() + (message.sysmsg ? sizeof *message.sysmsg : 0);
}

}  // namespace

HRESULT DPlayState::initialize(const GUID& chosen) {
  if (handle != 0) return DPERR_ALREADYINITIALIZED;
  if (chosen != DPSPGUID_TCPIP && chosen != DPSPGUID_IPX) return DPERR_UNAVAILABLE;
  BrokerCall create(SessionOp::kDpCreate);
  if (run(create) != DP_OK) return DPERR_UNAVAILABLE;
  handle = static_cast<uint32_t>(create.args[0]);
  provider = chosen;
  if (run(SessionOp::kDpConnect) == DP_OK &&
      start_thread([self = shared_from_this(), own = handle] { self->run_receiver(own); }))
    return DP_OK;
  release();
  return DPERR_UNAVAILABLE;
}

void DPlayState::release() {
  if (handle != 0) run(SessionOp::kDpRelease);
  handle = 0;
  leave();
}

HRESULT DPlayState::run(BrokerCall& call) {
  const int result = call.run();
  if (result != SOCKET_ERROR) return result;
  return last_error() == WSAEINPROGRESS ? DPERR_BUSY : DPERR_CONNECTIONLOST;
}

HRESULT DPlayState::run(SessionOp op, std::array<int64_t, 4> args, ByteView data) const {
  return run(BrokerCall(op, handle, args).data_in(data));
}

HRESULT DPlayState::check_open() const {
  if (handle == 0) return DPERR_UNINITIALIZED;
  return is_open ? DP_OK : DPERR_NOSESSIONS;
}

relan_session_desc DPlayState::session() const {
  relan_session_desc session{};
  return !is_lost && exchange(SessionOp::kDpGetSession, session) == DP_OK ? session : cached_session_;
}

std::optional<relan_dp_entry> DPlayState::find(DPID game_id, bool is_group) const {
  relan_dp_entry entry{.id = from_game(game_id)};
  const auto cached = cached_entries_.find(entry.id);
  if (is_lost && cached != cached_entries_.end()) {
    entry = cached->second;
  } else if (!is_open || exchange(SessionOp::kDpGetEntry, entry) != DP_OK) {
    return std::nullopt;
  }
  return (entry.is_group != 0) == is_group ? std::optional(entry) : std::nullopt;
}

std::vector<relan_dp_entry> DPlayState::entries(DPID group, bool groups) const {
  std::vector<relan_dp_entry> found;
  if (!is_lost && list(BrokerCall(SessionOp::kDpEntries, handle, {group, groups}), found) == DP_OK)
    return found;
  for (const auto& [id, entry] : cached_entries_) {
    if ((entry.is_group != 0) == groups && (group == 0 || cached_links_.contains({group, id})))
      found.push_back(entry);
  }
  return found;
}

DWORD DPlayState::flags_of(const relan_dp_entry& entry) const {
  const auto own = players.find(entry.id);
  return (entry.is_local != 0 ? DPPLAYER_LOCAL : 0U) | (entry.id == server ? DPPLAYER_SERVERPLAYER : 0U) |
         (own != players.end() ? own->second.flags : 0U);
}

void DPlayState::enter(const relan_session_desc& session) {
  is_open = true;
  cache_session(session);
  for (const relan_dp_entry& player : entries(0, false)) cached_entries_[player.id] = player;
  for (const relan_dp_entry& group : entries(0, true)) {
    cached_entries_[group.id] = group;
    for (const relan_dp_entry& player : entries(group.id, false)) cached_links_.emplace(group.id, player.id);
  }
}

void DPlayState::cache_session(const relan_session_desc& session) {
  cached_session_ = session;
  session_flags = session.flags & kGameFlags;
  if (session.flags > kGameFlags) server = kFirstPlayer + (session.flags >> 16);  // see kGameFlags
}

void DPlayState::leave() {
  is_open = is_lost = is_joining = is_host = false;
  server = session_flags = 0;
  players.clear();
  local_data.clear();
  cached_entries_.clear();
  cached_links_.clear();
  drop([](const Message& /*message*/) { return true; });
}

// Runs on its own thread: a session host must keep processing messages while the game makes no calls.
void DPlayState::run_receiver(uint32_t own_handle) {
  for (bool full = false; BrokerCall(SessionOp::kDpWaitReady, own_handle).run() == DP_OK;) {
    {
      const std::lock_guard lock(mutex);
      fetch();
      full = queued_ >= kMaxQueue;
    }
    if (full) Sleep(kFullQueuePauseMs);
  }
  const std::lock_guard lock(mutex);
  if (is_open && !is_lost) dispatch({DPSYS_SESSIONLOST});
}

void DPlayState::fetch() {
  const auto buffer = std::make_unique_for_overwrite<std::array<uint8_t, RELAN_SESSION_MAX_MESSAGE>>();
  while (handle != 0 && queued_ < kMaxQueue) {
    int size = static_cast<int>(buffer->size());
    BrokerCall call(SessionOp::kDpReceive, handle);
    if (run(call.data_out(buffer->data(), &size)) != DP_OK) return;
    const ByteView data(buffer->data(), static_cast<size_t>(size));
    const auto from = static_cast<DPID>(call.args[0]);
    const auto to = static_cast<DPID>(call.args[1]);
    if (from == DPID_SYSMSG) {
      dispatch(winsock::load<relan_dp_system_message>(data).value_or(relan_dp_system_message()));
    } else if (players.contains(to) && from != to) {
      push({from, to, Bytes(data.begin(), data.end())});
    }
  }
}

// A destroyed player first leaves its groups, and a destroyed group loses its players, with a message each.
void DPlayState::update_cache(const relan_dp_system_message& sysmsg) {
  const DPID id = sysmsg.entry.id;
  if (sysmsg.type == DPSYS_ADDPLAYERTOGROUP) cached_links_.emplace(sysmsg.group, id);
  if (sysmsg.type == DPSYS_DELETEPLAYERFROMGROUP) cached_links_.erase({sysmsg.group, id});
  if (sysmsg.type == DPSYS_DESTROYPLAYERORGROUP) {
    for (const auto& [group, player] : std::set(cached_links_)) {
      if (group == id || player == id) dispatch({DPSYS_DELETEPLAYERFROMGROUP, group, {.id = player}});
    }
    cached_entries_.erase(id);
  } else if (sysmsg.type == DPSYS_CREATEPLAYERORGROUP || sysmsg.type == DPSYS_SETPLAYERORGROUPDATA ||
             sysmsg.type == DPSYS_SETPLAYERORGROUPNAME) {
    cached_entries_[id] = sysmsg.entry;
  }
}

// Handles becoming session host when the game did not ask for migration: disables joining, and reports the
// session lost if no remote player remains.
void DPlayState::become_host_without_migration() {
  relan_session_desc closed = session();
  closed.flags |= DPSESSION_JOINDISABLED;
  exchange(SessionOp::kDpSetSession, closed);
  if (std::ranges::count(entries(0, false), 0, &relan_dp_entry::is_local) == 0) dispatch({DPSYS_SESSIONLOST});
}

void DPlayState::dispatch(relan_dp_system_message sysmsg) {
  if (sysmsg.type == DPSYS_HOST && (session_flags & kForcedMigration) != 0)
    return become_host_without_migration();
  update_cache(sysmsg);
  if (sysmsg.type == DPSYS_SESSIONLOST) is_lost = is_open;
  if (sysmsg.type == DPSYS_HOST) is_host = true;
  if (sysmsg.type == DPSYS_SETSESSIONDESC) cache_session(sysmsg.session);
  const bool is_data_change = sysmsg.type == DPSYS_SETPLAYERORGROUPDATA ||
                              sysmsg.type == DPSYS_SETPLAYERORGROUPNAME ||
                              sysmsg.type == DPSYS_SETSESSIONDESC;
  if (is_data_change && (session_flags & DPSESSION_NODATAMESSAGES) != 0) return;
  Message message{.sysmsg = std::make_shared<relan_dp_system_message>(sysmsg)};
  if (auto node = sysmsg.type == DPSYS_DESTROYPLAYERORGROUP ? local_data.extract(sysmsg.entry.id)
                                                            : decltype(local_data)::node_type())
    message.data = std::move(node.mapped());
  for (const auto& [id, player] : players) {
    message.to = id;
    if (id != sysmsg.entry.id || sysmsg.type != DPSYS_CREATEPLAYERORGROUP) push(message);
  }
  // A game with no local player must still receive these two messages.
  if (players.empty() && is_open && (sysmsg.type == DPSYS_SESSIONLOST || sysmsg.type == DPSYS_HOST))
    push(message);
}

void DPlayState::push(Message message) {
  const auto player = players.find(message.to);
  queued_ += cost_of(message);
  queue.push_back(std::move(message));
  if (player != players.end() && player->second.event != nullptr) SetEvent(player->second.event);
}

void DPlayState::drop(const std::function<bool(const Message&)>& chosen) {
  std::erase_if(queue, chosen);
  queued_ = 0;
  for (const Message& message : queue) queued_ += cost_of(message);
}

void DPlayState::take(const std::deque<Message>::iterator& message) {
  queued_ -= cost_of(*message);
  queue.erase(message);
}

HRESULT DPlayState::write(const Message& message, bool wide, void* buffer, DWORD* size) const {
  const auto pack = [&](const auto& fill) { return DPlayPacker::write(wide, buffer, size, fill); };
  if (message.sent) return pack([&](DPlayPacker& /*packer*/) { return *message.sent; });
  if (!message.sysmsg) return copy_to_game(message.data, buffer, size);
  const relan_dp_system_message& sysmsg = *message.sysmsg;
  const relan_dp_entry& entry = sysmsg.entry;
  const DWORD kind = entry.is_group != 0 ? DPPLAYERTYPE_GROUP : DPPLAYERTYPE_PLAYER;
  const DPID id = to_game(entry.id);
  const ByteView data = bytes_in(entry.data, entry.data_size);
  switch (sysmsg.type) {
    case DPSYS_CREATEPLAYERORGROUP:
      return pack([&](DPlayPacker& packer) {
        return DPMSG_CREATEPLAYERORGROUP{sysmsg.type,
                                         kind,
                                         id,
                                         sysmsg.session.players,
                                         packer.add(data),
                                         entry.data_size,
                                         packer.name_of(entry),
                                         0,
                                         flags_of(entry)};
      });
    case DPSYS_DESTROYPLAYERORGROUP:
      return pack([&](DPlayPacker& packer) {
        return DPMSG_DESTROYPLAYERORGROUP{sysmsg.type,
                                          kind,
                                          id,
                                          packer.add(message.data),
                                          static_cast<DWORD>(message.data.size()),
                                          packer.add(data),
                                          entry.data_size,
                                          packer.name_of(entry),
                                          0,
                                          flags_of(entry)};
      });
    case DPSYS_ADDPLAYERTOGROUP:
    case DPSYS_DELETEPLAYERFROMGROUP:
      return pack(
          [&](DPlayPacker& /*packer*/) { return DPMSG_ADDPLAYERTOGROUP{sysmsg.type, sysmsg.group, id}; });
    case DPSYS_SETPLAYERORGROUPDATA:
      return pack([&](DPlayPacker& packer) {
        return DPMSG_SETPLAYERORGROUPDATA{sysmsg.type, kind, id, packer.add(data), entry.data_size};
      });
    case DPSYS_SETPLAYERORGROUPNAME:
      return pack([&](DPlayPacker& packer) {
        return DPMSG_SETPLAYERORGROUPNAME{sysmsg.type, kind, id, packer.name_of(entry)};
      });
    case DPSYS_SETSESSIONDESC:
      return pack([&](DPlayPacker& packer) {
        return DPMSG_SETSESSIONDESC{sysmsg.type, packer.describe(sysmsg.session)};
      });
    default: return pack([&](DPlayPacker& /*packer*/) { return DPMSG_GENERIC{sysmsg.type}; });
  }
}

Bytes compound_address(std::span<const DPCOMPOUNDADDRESSELEMENT> elements) {
  auto total = static_cast<DWORD>(kChunkHead + sizeof(DWORD));
  std::vector<DpAddressChunk> chunks{
      {std::bit_cast<decltype(DpAddressChunk::type)>(DPAID_TotalSize), bytes_in(&total, sizeof total)}};
  for (const DPCOMPOUNDADDRESSELEMENT& element : elements) {
    chunks.push_back({std::bit_cast<decltype(DpAddressChunk::type)>(element.guidDataType),
                      bytes_in(element.lpData, element.dwDataSize)});
    total += static_cast<DWORD>(kChunkHead + chunks.back().data.size());
  }
  return encode_dp_address(chunks);
}

Bytes provider_address(const GUID& provider, std::string_view inet) {
  GUID own = provider;
  std::string ansi(inet);
  std::wstring wide = os::widen(inet);
  const std::array<DPCOMPOUNDADDRESSELEMENT, 3> elements{
      {{DPAID_ServiceProvider, sizeof own, &own},
       {DPAID_INet, static_cast<DWORD>(ansi.size() + 1), ansi.data()},
       {DPAID_INetW, static_cast<DWORD>(2 * wide.size() + 2), wide.data()}}};
  return compound_address(std::span(elements).first(inet.empty() ? 1 : 3));
}

}  // namespace relan::windows::dll
