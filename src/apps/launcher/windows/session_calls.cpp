// A game's DirectPlay calls, passed on to the library's.
#include <relan/directplay.h>

#include "apps/launcher/windows/client.h"
#include "apps/librelan/session_peer.h"

namespace relan::windows {
namespace {

constexpr size_t kMaxSessions = 16;  // of one client

std::string room_url;
int32_t room_hold = 0;

template <typename Value>
Value read(const Request::Buffer& buffer) {
  return winsock::load<Value>(buffer.space()).value_or(Value());
}

template <typename Value>
relan_dp_result give(Request& request, relan_dp_result result, std::span<const Value> values) {
  const size_t most = request.data.space().size() / sizeof(Value);
  request.data.fill(librelan::view_of(values.data(), std::min(values.size(), most) * sizeof(Value)));
  return result;
}

template <typename Value>
int collect(void* list, const Value* value) {
  static_cast<std::vector<Value>*>(list)->push_back(*value);
  return 1;
}

relan_dp_result create(Request& request) {
  const relan_session_options options{
      .size = sizeof options, .hold_seconds = room_hold, .url = room_url.c_str()};
  relan_dp* dp = relan_dp_create(&options);
  request.numbers[0] = static_cast<int32_t>(librelan::id_of(dp));
  if (const librelan::Locked locked;
      dp != nullptr && !request.client.gone && request.client.sessions.size() < kMaxSessions) {
    request.client.sessions.insert(librelan::id_of(dp));
    return RELAN_DP_OK;
  }
  relan_dp_release(dp);
  return RELAN_DPERR_OUTOFMEMORY;
}

relan_dp_result serve_entry_call(Request& request, relan_dp* dp) {
  auto entry = read<relan_dp_entry>(request.data);
  entry.short_name[sizeof entry.short_name - 1] = entry.long_name[sizeof entry.long_name - 1] = 0;
  const size_t size = std::min<size_t>(entry.data_size, sizeof entry.data);
  if (request.op == Op::kDpSetName)
    return relan_dp_set_player_name(dp, entry.id, entry.short_name, entry.long_name);
  if (request.op == Op::kDpSetData) return relan_dp_set_player_data(dp, entry.id, entry.data, size);
  relan_dp_result result = RELAN_DP_OK;
  if (request.op == Op::kDpCreateEntry) {
    const auto make = entry.is_group != 0 ? relan_dp_create_group : relan_dp_create_player;
    result = make(dp, &entry.id, entry.short_name, entry.long_name, entry.data, size);
  }
  entry.size = sizeof entry;
  if (result == RELAN_DP_OK) result = relan_dp_get_entry(dp, entry.id, &entry);
  return give<relan_dp_entry>(request, result, {&entry, 1});
}

relan_dp_result list_entries(Request& request, relan_dp* dp) {
  std::vector<relan_dp_entry> entries;
  const relan_dp_result result = request.numbers[1] != 0
                                     ? relan_dp_enum_groups(dp, collect, &entries)
                                     : relan_dp_enum_players(dp, request.word(0), collect, &entries);
  return give<relan_dp_entry>(request, result, entries);
}

relan_dp_result receive(Request& request, relan_dp* dp) {
  relan_dp_id from = 0;
  relan_dp_id to = 0;
  auto size = static_cast<uint32_t>(request.data.space().size());
  const relan_dp_result result = relan_dp_receive(dp, &from, &to, request.data.bytes, &size);
  request.numbers = {static_cast<int32_t>(from), static_cast<int32_t>(to)};
  request.data.size = result == RELAN_DP_OK ? static_cast<int>(size) : 0;
  return result;
}

relan_dp_result await(uint32_t id) {
  return librelan::wsa_call(RELAN_DPERR_OUTOFMEMORY, [&] {
    const auto find = [&] {
      return std::static_pointer_cast<librelan::SessionPeer>(librelan::runtime().handles().find_any(id));
    };
    librelan::block([&] { return !find() || find()->has_news(); }, kNever);
    return find() ? RELAN_DP_OK : RELAN_DPERR_INVALIDPARAMS;
  });
}

relan_dp_result serve(Request& request, relan_dp* dp) {
  auto session = read<relan_session_desc>(request.data);
  session.size = sizeof session;
  const auto instance = read<relan_guid>(request.name);
  const ByteView data = request.data.space();
  std::vector<relan_session_desc> sessions;
  relan_dp_result result = RELAN_DP_OK;
  switch (request.op) {
    case Op::kDpRelease: return relan_dp_release(dp);
    case Op::kDpConnect: return relan_dp_initialize_connection(dp);
    case Op::kDpSessions:
      result =
          relan_dp_enum_sessions(dp, request.name.bytes != nullptr ? &instance : nullptr, collect, &sessions);
      return give<relan_session_desc>(request, result, sessions);
    case Op::kDpHost: return relan_dp_host(dp, &session);
    case Op::kDpJoin: return relan_dp_join(dp, &instance, request.data.text().c_str());
    case Op::kDpClose: return relan_dp_close(dp);
    case Op::kDpGetSession:
      return give<relan_session_desc>(request, relan_dp_get_session_desc(dp, &session), {&session, 1});
    case Op::kDpSetSession: return relan_dp_set_session_desc(dp, &session);
    case Op::kDpDestroy:
      return (request.numbers[1] != 0 ? relan_dp_destroy_group : relan_dp_destroy_player)(dp,
                                                                                          request.word(0));
    case Op::kDpLink:
      return (request.numbers[2] != 0 ? relan_dp_add_player_to_group : relan_dp_delete_player_from_group)(
          dp, request.word(0), request.word(1));
    case Op::kDpEntries: return list_entries(request, dp);
    case Op::kDpSend: return relan_dp_send(dp, request.word(0), request.word(1), data.data(), data.size());
    case Op::kDpReceive: return receive(request, dp);
    case Op::kDpAwait: return await(request.handle);
    default: return serve_entry_call(request, dp);
  }
}

}  // namespace

void set_session_room(std::string url, int32_t hold_seconds) {
  room_url = std::move(url);
  room_hold = hold_seconds;
}

int serve_session_call(Request& request) {
  if (request.op == Op::kDpCreate) return static_cast<int>(create(request));
  {
    const librelan::Locked locked;
    if (!request.client.sessions.contains(request.handle)) return static_cast<int>(RELAN_DPERR_INVALIDPARAMS);
    if (request.op == Op::kDpRelease) request.client.sessions.erase(request.handle);
  }
  return static_cast<int>(serve(request, librelan::handle_of<relan_dp>(request.handle)));
}

// Once it is gone, it adds none.
void close_sessions(Client& client) {
  std::set<uint32_t> ids;
  if (const librelan::Locked locked; client.gone) ids.swap(client.sessions);
  for (const uint32_t id : ids) relan_dp_release(librelan::handle_of<relan_dp>(id));
}

}  // namespace relan::windows
