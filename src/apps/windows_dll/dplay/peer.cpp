#include "apps/windows_dll/dplay/peer.h"

#include "apps/windows_dll/dplay/dp_address.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kFullQueuePauseMs = 50;
constexpr DPID kFirstPlayer = 0x10000;

size_t cost_of(const Peer::Message& message) {
  return sizeof message + message.data.size() + (message.news ? sizeof *message.news : 0);
}

}  // namespace

HRESULT Peer::initialize(const GUID& chosen) {
  if (handle != 0) return DPERR_ALREADYINITIALIZED;
  if (chosen != DPSPGUID_TCPIP && chosen != DPSPGUID_IPX) return DPERR_UNAVAILABLE;
  Call create(Op::kDpCreate);
  if (run(create) != DP_OK) return DPERR_UNAVAILABLE;
  handle = static_cast<uint32_t>(create.numbers[0]);
  provider = chosen;
  if (run(Op::kDpConnect) == DP_OK &&
      start_thread([self = shared_from_this(), own = handle] { self->pump(own); }))
    return DP_OK;
  release();
  return DPERR_UNAVAILABLE;
}

void Peer::release() {
  if (handle != 0) run(Op::kDpRelease);
  handle = 0;
  leave();
}

HRESULT Peer::run(Call& call) {
  const int result = call.run();
  if (result != SOCKET_ERROR) return result;
  return last_error() == WSAEINPROGRESS ? DPERR_BUSY : DPERR_CONNECTIONLOST;
}

HRESULT Peer::run(Op op, std::array<int64_t, 4> numbers, ByteView data) const {
  return run(Call(op, handle, numbers).data_in(data));
}

HRESULT Peer::check_open() const {
  if (handle == 0) return DPERR_UNINITIALIZED;
  return is_open ? DP_OK : DPERR_NOSESSIONS;
}

relan_session_desc Peer::session() const {
  relan_session_desc session{};
  return !is_lost && exchange(Op::kDpGetSession, session) == DP_OK ? session : told_session_;
}

std::optional<relan_dp_entry> Peer::find(DPID game_id, bool is_group) const {
  relan_dp_entry entry{.id = to_room(game_id)};
  const auto told = told_entries_.find(entry.id);
  if (is_lost && told != told_entries_.end()) {
    entry = told->second;
  } else if (!is_open || exchange(Op::kDpGetEntry, entry) != DP_OK) {
    return std::nullopt;
  }
  return (entry.is_group != 0) == is_group ? std::optional(entry) : std::nullopt;
}

std::vector<relan_dp_entry> Peer::entries(DPID group, bool groups) const {
  std::vector<relan_dp_entry> found;
  if (!is_lost && list(Call(Op::kDpEntries, handle, {group, groups}), found) == DP_OK) return found;
  for (const auto& [id, entry] : told_entries_) {
    if ((entry.is_group != 0) == groups && (group == 0 || told_links_.contains({group, id})))
      found.push_back(entry);
  }
  return found;
}

DWORD Peer::flags_of(const relan_dp_entry& entry) const {
  const auto own = players.find(entry.id);
  return (entry.is_local != 0 ? DPPLAYER_LOCAL : 0U) | (entry.id == server ? DPPLAYER_SERVERPLAYER : 0U) |
         (own != players.end() ? own->second.flags : 0U);
}

void Peer::enter(const relan_session_desc& session) {
  is_open = true;
  follow(session);
  for (const relan_dp_entry& player : entries(0, false)) told_entries_[player.id] = player;
  for (const relan_dp_entry& group : entries(0, true)) {
    told_entries_[group.id] = group;
    for (const relan_dp_entry& player : entries(group.id, false)) told_links_.emplace(group.id, player.id);
  }
}

void Peer::follow(const relan_session_desc& session) {
  told_session_ = session;
  session_flags = session.flags & kGameFlags;
  if (session.flags > kGameFlags) server = kFirstPlayer + (session.flags >> 16);
}

void Peer::leave() {
  is_open = is_lost = is_joining = is_host = false;
  server = session_flags = 0;
  players.clear();
  local_data.clear();
  told_entries_.clear();
  told_links_.clear();
  drop([](const Message& /*message*/) { return true; });
}

// A host must go on hearing the room while its game does not call.
void Peer::pump(uint32_t own_handle) {
  for (bool full = false; Call(Op::kDpAwait, own_handle).run() == DP_OK;) {
    {
      const std::lock_guard held(lock);
      pull();
      full = queued_ >= kMaxQueue;
    }
    if (full) Sleep(kFullQueuePauseMs);
  }
  const std::lock_guard held(lock);
  if (is_open && !is_lost) announce({DPSYS_SESSIONLOST});
}

void Peer::pull() {
  const auto buffer = std::make_unique_for_overwrite<std::array<uint8_t, RELAN_SESSION_MAX_MESSAGE>>();
  while (handle != 0 && queued_ < kMaxQueue) {
    int size = static_cast<int>(buffer->size());
    Call call(Op::kDpReceive, handle);
    if (run(call.data_out(buffer->data(), &size)) != DP_OK) return;
    const ByteView data(buffer->data(), static_cast<size_t>(size));
    const auto from = static_cast<DPID>(call.numbers[0]);
    const auto to = static_cast<DPID>(call.numbers[1]);
    if (from == DPID_SYSMSG) {
      announce(winsock::load<relan_dp_system_message>(data).value_or(relan_dp_system_message()));
    } else if (players.contains(to) && from != to) {
      push({from, to, Bytes(data.begin(), data.end())});
    }
  }
}

// What is destroyed first leaves its groups, or they it.
void Peer::remember(const relan_dp_system_message& news) {
  const DPID id = news.entry.id;
  if (news.type == DPSYS_ADDPLAYERTOGROUP) told_links_.emplace(news.group, id);
  if (news.type == DPSYS_DELETEPLAYERFROMGROUP) told_links_.erase({news.group, id});
  if (news.type == DPSYS_DESTROYPLAYERORGROUP) {
    for (const auto& [group, player] : std::set(told_links_)) {
      if (group == id || player == id) announce({DPSYS_DELETEPLAYERFROMGROUP, group, {.id = player}});
    }
    told_entries_.erase(id);
  } else if (news.type == DPSYS_CREATEPLAYERORGROUP || news.type == DPSYS_SETPLAYERORGROUPDATA ||
             news.type == DPSYS_SETPLAYERORGROUPNAME) {
    told_entries_[id] = news.entry;
  }
}

void Peer::succeed_unasked() {
  relan_session_desc closed = session();
  closed.flags |= DPSESSION_JOINDISABLED;
  exchange(Op::kDpSetSession, closed);
  if (std::ranges::count(entries(0, false), 0, &relan_dp_entry::is_local) == 0) announce({DPSYS_SESSIONLOST});
}

void Peer::announce(relan_dp_system_message news) {
  if (news.type == DPSYS_HOST && (session_flags & kMigratesUnasked) != 0) return succeed_unasked();
  remember(news);
  if (news.type == DPSYS_SESSIONLOST) is_lost = is_open;
  if (news.type == DPSYS_HOST) is_host = true;
  if (news.type == DPSYS_SETSESSIONDESC) follow(news.session);
  const bool is_news_of_data = news.type == DPSYS_SETPLAYERORGROUPDATA ||
                               news.type == DPSYS_SETPLAYERORGROUPNAME || news.type == DPSYS_SETSESSIONDESC;
  if (is_news_of_data && (session_flags & DPSESSION_NODATAMESSAGES) != 0) return;
  Message message{.news = std::make_shared<relan_dp_system_message>(news)};
  if (auto node = news.type == DPSYS_DESTROYPLAYERORGROUP ? local_data.extract(news.entry.id)
                                                          : decltype(local_data)::node_type())
    message.data = std::move(node.mapped());
  for (const auto& [id, player] : players) {
    message.to = id;
    if (id != news.entry.id || news.type != DPSYS_CREATEPLAYERORGROUP) push(message);
  }
  // Nothing else would tell a game that has no player.
  if (players.empty() && is_open && (news.type == DPSYS_SESSIONLOST || news.type == DPSYS_HOST))
    push(message);
}

void Peer::push(Message message) {
  const auto player = players.find(message.to);
  queued_ += cost_of(message);
  queue.push_back(std::move(message));
  if (player != players.end() && player->second.event != nullptr) SetEvent(player->second.event);
}

void Peer::drop(const std::function<bool(const Message&)>& chosen) {
  std::erase_if(queue, chosen);
  queued_ = 0;
  for (const Message& message : queue) queued_ += cost_of(message);
}

void Peer::take(const std::deque<Message>::iterator& message) {
  queued_ -= cost_of(*message);
  queue.erase(message);
}

HRESULT Peer::write(const Message& message, bool wide, void* buffer, DWORD* size) const {
  const auto give = [&](const auto& fill) { return Packer::give(wide, buffer, size, fill); };
  if (message.sent) return give([&](Packer& /*packer*/) { return *message.sent; });
  if (!message.news) return give_bytes(message.data, buffer, size);
  const relan_dp_system_message& news = *message.news;
  const relan_dp_entry& entry = news.entry;
  const DWORD kind = entry.is_group != 0 ? DPPLAYERTYPE_GROUP : DPPLAYERTYPE_PLAYER;
  const DPID id = to_game(entry.id);
  const ByteView data = bytes_in(entry.data, entry.data_size);
  switch (news.type) {
    case DPSYS_CREATEPLAYERORGROUP:
      return give([&](Packer& packer) {
        return DPMSG_CREATEPLAYERORGROUP{news.type,
                                         kind,
                                         id,
                                         news.session.players,
                                         packer.add(data),
                                         entry.data_size,
                                         packer.name_of(entry),
                                         0,
                                         flags_of(entry)};
      });
    case DPSYS_DESTROYPLAYERORGROUP:
      return give([&](Packer& packer) {
        return DPMSG_DESTROYPLAYERORGROUP{news.type,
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
      return give([&](Packer& /*packer*/) { return DPMSG_ADDPLAYERTOGROUP{news.type, news.group, id}; });
    case DPSYS_SETPLAYERORGROUPDATA:
      return give([&](Packer& packer) {
        return DPMSG_SETPLAYERORGROUPDATA{news.type, kind, id, packer.add(data), entry.data_size};
      });
    case DPSYS_SETPLAYERORGROUPNAME:
      return give([&](Packer& packer) {
        return DPMSG_SETPLAYERORGROUPNAME{news.type, kind, id, packer.name_of(entry)};
      });
    case DPSYS_SETSESSIONDESC:
      return give(
          [&](Packer& packer) { return DPMSG_SETSESSIONDESC{news.type, packer.describe(news.session)}; });
    default: return give([&](Packer& /*packer*/) { return DPMSG_GENERIC{news.type}; });
  }
}

Bytes compound_address(std::span<const DPCOMPOUNDADDRESSELEMENT> elements) {
  auto total = static_cast<DWORD>(kChunkHead + sizeof(DWORD));
  std::vector<Chunk> chunks{
      {std::bit_cast<decltype(Chunk::type)>(DPAID_TotalSize), bytes_in(&total, sizeof total)}};
  for (const DPCOMPOUNDADDRESSELEMENT& element : elements) {
    chunks.push_back({std::bit_cast<decltype(Chunk::type)>(element.guidDataType),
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
