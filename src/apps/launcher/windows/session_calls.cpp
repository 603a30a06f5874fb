// Serves the DirectPlay calls that relan's DLL forwards from a game, by calling librelan.
#include <relan/directplay.h>

#include "apps/launcher/windows/broker_client.h"
#include "apps/librelan/session_handle.h"

namespace relan::windows {
namespace {

constexpr size_t kMaxSessions = 16;  // per process

std::string room_url;
int32_t room_hold = 0;  // seconds for which the relay keeps our place in the room during an outage

template <typename Value>
Value read(const BrokerRequest::Buffer& buffer) {
  return winsock::load<Value>(buffer.space()).value_or(Value());
}

template <typename Value>
relan_dp_result reply_with(BrokerRequest& request, relan_dp_result result, std::span<const Value> values) {
  const size_t most = request.data.space().size() / sizeof(Value);
  request.data.fill(librelan::view_of(values.data(), std::min(values.size(), most) * sizeof(Value)));
  return result;
}

template <typename Value>
int collect(void* list, const Value* value) {
  static_cast<std::vector<Value>*>(list)->push_back(*value);
  return 1;
}

relan_dp_result create(BrokerRequest& request) {
  const auto [url, hold] = [] {
    const librelan::LibraryLock locked;  // the room can move
    return std::pair(room_url, room_hold);
  }();
  const relan_session_options options{.size = sizeof options, .hold_seconds = hold, .url = url.c_str()};
  relan_dp* dp = relan_dp_create(&options);
  request.args[0] = static_cast<int32_t>(librelan::id_of(dp));
  if (const librelan::LibraryLock locked;
      dp != nullptr && !request.game.exited && request.game.sessions.size() < kMaxSessions) {
    request.game.sessions.insert(librelan::id_of(dp));
    return RELAN_DP_OK;
  }
  relan_dp_release(dp);
  return RELAN_DPERR_OUTOFMEMORY;
}

relan_dp_result serve_entry_call(BrokerRequest& request, relan_dp* dp) {
  auto entry = read<relan_dp_entry>(request.data);
  entry.short_name[sizeof entry.short_name - 1] = entry.long_name[sizeof entry.long_name - 1] = 0;
  const size_t size = std::min<size_t>(entry.data_size, sizeof entry.data);
  if (request.op<SessionOp>() == SessionOp::kDpSetName)
    return relan_dp_set_player_name(dp, entry.id, entry.short_name, entry.long_name);
  if (request.op<SessionOp>() == SessionOp::kDpSetData)
    return relan_dp_set_player_data(dp, entry.id, entry.data, size);
  relan_dp_result result = RELAN_DP_OK;
  if (request.op<SessionOp>() == SessionOp::kDpCreateEntry) {
    const auto make = entry.is_group != 0 ? relan_dp_create_group : relan_dp_create_player;
    result = make(dp, &entry.id, entry.short_name, entry.long_name, entry.data, size);
  }
  entry.size = sizeof entry;
  if (result == RELAN_DP_OK) result = relan_dp_get_entry(dp, entry.id, &entry);
  return reply_with<relan_dp_entry>(request, result, {&entry, 1});
}

relan_dp_result list_entries(BrokerRequest& request, relan_dp* dp) {
  std::vector<relan_dp_entry> entries;
  const relan_dp_result result = request.args[1] != 0
                                     ? relan_dp_enum_groups(dp, collect, &entries)
                                     : relan_dp_enum_players(dp, request.word(0), collect, &entries);
  return reply_with<relan_dp_entry>(request, result, entries);
}

relan_dp_result receive(BrokerRequest& request, relan_dp* dp) {
  relan_dp_id from = 0;
  relan_dp_id to = 0;
  auto size = static_cast<uint32_t>(request.data.space().size());
  const relan_dp_result result = relan_dp_receive(dp, &from, &to, request.data.bytes, &size);
  request.args = {static_cast<int32_t>(from), static_cast<int32_t>(to)};
  request.data.size = result == RELAN_DP_OK ? static_cast<int>(size) : 0;
  return result;
}

relan_dp_result wait_for_input(uint32_t id) {
  return librelan::wsa_call(RELAN_DPERR_OUTOFMEMORY, [&] {
    const auto find = [&] {
      return std::static_pointer_cast<librelan::SessionHandle>(librelan::handles().find_any(id));
    };
    librelan::block([&] { return !find() || find()->has_input(); }, kNever);
    return find() ? RELAN_DP_OK : RELAN_DPERR_INVALIDPARAMS;
  });
}

relan_dp_result serve(BrokerRequest& request, relan_dp* dp) {
  auto session = read<relan_session_desc>(request.data);
  session.size = sizeof session;
  const auto instance = read<relan_guid>(request.name);
  const ByteView data = request.data.space();
  std::vector<relan_session_desc> sessions;
  relan_dp_result result = RELAN_DP_OK;
  switch (request.op<SessionOp>()) {
    using enum SessionOp;
    case kDpRelease: return relan_dp_release(dp);
    case kDpConnect: return relan_dp_initialize_connection(dp);
    case kDpSessions:
      result =
          relan_dp_enum_sessions(dp, request.name.bytes != nullptr ? &instance : nullptr, collect, &sessions);
      return reply_with<relan_session_desc>(request, result, sessions);
    case kDpHost: return relan_dp_host(dp, &session);
    case kDpJoin: return relan_dp_join(dp, &instance, request.data.text().c_str());
    case kDpClose: return relan_dp_close(dp);
    case kDpGetSession:
      return reply_with<relan_session_desc>(request, relan_dp_get_session_desc(dp, &session), {&session, 1});
    case kDpSetSession: return relan_dp_set_session_desc(dp, &session);
    case kDpDestroy:
      return (request.args[1] != 0 ? relan_dp_destroy_group : relan_dp_destroy_player)(dp, request.word(0));
    case kDpLink:
      return (request.args[2] != 0 ? relan_dp_add_player_to_group : relan_dp_delete_player_from_group)(
          dp, request.word(0), request.word(1));
    case kDpEntries: return list_entries(request, dp);
    case kDpSend: return relan_dp_send(dp, request.word(0), request.word(1), data.data(), data.size());
    case kDpReceive: return receive(request, dp);
    case kDpWaitReady: return wait_for_input(request.handle);
    default: return serve_entry_call(request, dp);
  }
}

}  // namespace

void set_session_room(std::string url, const launcher::LaunchOptions& options) {
  room_url = std::move(url);
  room_hold = options.hold_seconds;
}

int serve_session_call(BrokerRequest& request) {
  if (request.op<SessionOp>() == SessionOp::kDpCreate) return static_cast<int>(create(request));
  {
    const librelan::LibraryLock locked;
    if (!request.game.sessions.contains(request.handle)) return static_cast<int>(RELAN_DPERR_INVALIDPARAMS);
    if (request.op<SessionOp>() == SessionOp::kDpRelease) request.game.sessions.erase(request.handle);
  }
  return static_cast<int>(serve(request, librelan::handle_of<relan_dp>(request.handle)));
}

// The process has exited, so create() adds no more sessions.
void close_sessions(BrokerClient& game) {
  std::set<uint32_t> ids;
  if (const librelan::LibraryLock locked; game.exited) ids.swap(game.sessions);
  for (const uint32_t id : ids) relan_dp_release(librelan::handle_of<relan_dp>(id));
}

}  // namespace relan::windows
