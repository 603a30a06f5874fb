// Serves the DirectPlay calls that relan's DLL forwards from a game.
#include "apps/launcher/windows/session_calls.h"

#include "apps/launcher/windows/broker_session.h"
#include "apps/launcher/windows/lobby_calls.h"
#include "platform/os/random.h"

namespace relan::windows {
namespace {

using SessionResult = sessions::Session::Result;

constexpr size_t kMaxSessions = 16;  // per process

// Guarded by the library lock.
struct SessionGlobals {
  std::string url;
  BrokerSession::Room room;
  link::Impairment impairment;
  std::set<uint32_t> handles;  // of all processes
  sessions::Drops released_drops;
};

// Never destroyed, since broker threads outlive main().
SessionGlobals& session_globals() {
  static auto* const instance = new SessionGlobals;
  return *instance;
}

link::Network impaired_network() {
  return link::impair(librelan::Runtime::network(), session_globals().impairment, os::random_number());
}

uint32_t create_session(BrokerRequest& request) {
  if (request.game.exited || request.game.sessions.size() >= kMaxSessions) return RELAN_DPERR_OUTOFMEMORY;
  BrokerSession::Room room = session_globals().room;
  room.invite = librelan::RoomHandle::locate(session_globals().url.c_str(), nullptr, nullptr).invite;
  const auto object = std::make_shared<BrokerSession>(room);
  const uint32_t id = librelan::id_of(librelan::add_handle(object));
  if (id == 0) return RELAN_DPERR_OUTOFMEMORY;
  request.game.sessions.insert(id);
  session_globals().handles.insert(id);
  request.args[0] = static_cast<int32_t>(id);
  object->initialized = true;
  object->connect();  // a failure is reported by the first call that needs the room
  return RELAN_DP_OK;
}

void release_session(uint32_t id) {
  const auto object = librelan::handles().find<BrokerSession>(id);
  session_globals().handles.erase(id);
  if (!object) return;
  librelan::handles().close(id);
  session_globals().released_drops += object->session.drops();
}

// The reply ends with the last record that fits.
uint32_t list_records(BrokerRequest& request, BrokerSession& object) {
  std::vector<SessionRecord> records;
  LittleReader name(request.name.space());
  const auto guid =
      winsock::load<sessions::Guid>(name.bytes(sizeof(sessions::Guid))).value_or(sessions::Guid());
  const uint32_t result = request.op<SessionOp>() == SessionOp::kDpSessions
                              ? object.list_sessions(guid, text_of(name.rest()), records)
                              : object.preview(guid, records);
  Bytes reply;
  for (const SessionRecord& record : records) append_record(record, reply);
  request.data.fill(ByteView(reply).first(std::min(reply.size(), request.data.space().size())));
  return result;
}

uint32_t create_entry(BrokerRequest& request, sessions::Session& session, const SessionRecord& record) {
  const auto make =
      record.is_group != 0 ? &sessions::Session::create_group : &sessions::Session::create_player;
  const auto made = (session.*make)(record.name, record.long_name, record.data,
                                    {record.flags, record.address, record.parent});
  if (const auto* result = std::get_if<SessionResult>(&made)) return BrokerSession::to_code(*result);
  request.args[0] = static_cast<int32_t>(std::get<sessions::Id>(made));
  return RELAN_DP_OK;
}

uint32_t serve_record_call(BrokerRequest& request, BrokerSession& object) {
  const std::vector<SessionRecord> records = parse_records(request.data.space());
  if (records.size() != 1) return RELAN_DPERR_INVALIDPARAMS;
  const SessionRecord& record = records.front();
  switch (request.op<SessionOp>()) {
    using enum SessionOp;
    case kDpHost: return object.host(record);
    case kDpJoin: return object.join(record);
    case kDpSetSession: return object.set_description(record);
    case kDpCreateEntry: return create_entry(request, object.session, record);
    case kDpSetName:
      return BrokerSession::to_code(
          object.session.rename_player(record.id, record.name, record.long_name, record.flags));
    case kDpSetData: return BrokerSession::to_code(object.session.set_data(record.id, 0, record.data));
    default: return RELAN_DPERR_INVALIDPARAMS;
  }
}

SessionResult destroy_entry(sessions::Session& session, sessions::Id id) {
  const sessions::Entry* player = session.players().find(id);
  if (player == nullptr) return session.destroy_group(id);
  return player->owner == session.index() ? session.destroy_player(id) : session.evict_player(id);
}

SessionResult link_entry(sessions::Session& session, const BrokerRequest& request) {
  const auto change = session.groups().find(request.word(1)) != nullptr ? &sessions::Session::set_shortcut
                                                                        : &sessions::Session::set_link;
  return (session.*change)(request.word(0), request.word(1), request.args[2] != 0);
}

uint32_t receive_part(BrokerRequest& request, BrokerSession& object) {
  const auto received = object.receive(request.data.space());
  const bool fits = received && received->size <= request.data.space().size();
  request.data.size = fits ? static_cast<int>(received->size) : 0;
  if (!fits) return RELAN_DPERR_NOMESSAGES;
  request.args = {received->from != 0, object.has_input()};
  return RELAN_DP_OK;
}

uint32_t wait_for_input(uint32_t id) {
  return librelan::wsa_call(RELAN_DPERR_OUTOFMEMORY, [&] {
    const auto find = [&] { return librelan::handles().find<BrokerSession>(id); };
    librelan::block([&] { return !find() || find()->has_input(); }, kNever);
    return find() ? RELAN_DP_OK : RELAN_DPERR_INVALIDPARAMS;
  });
}

uint32_t serve_object_call(BrokerRequest& request, BrokerSession& object) {
  switch (request.op<SessionOp>()) {
    using enum SessionOp;
    case kDpRelease:
      request.game.sessions.erase(request.handle);
      release_session(request.handle);
      return RELAN_DP_OK;
    case kDpSessions:
    case kDpPreview: return list_records(request, object);
    case kDpClose: object.leave(); return RELAN_DP_OK;
    case kDpDestroy: return BrokerSession::to_code(destroy_entry(object.session, request.word(0)));
    case kDpLink: return BrokerSession::to_code(link_entry(object.session, request));
    case kDpSend:
      return object.send_part(request.word(0), request.word(1), request.word(2), request.data.space(),
                              request.word(3));
    case kDpReceive: return receive_part(request, object);
    default: return serve_record_call(request, object);
  }
}

uint32_t serve_directplay(BrokerRequest& request) {
  const auto op = request.op<SessionOp>();
  if (op == SessionOp::kDpCreate)
    return librelan::call(RELAN_DPERR_OUTOFMEMORY, [&] { return create_session(request); });
  if (op >= SessionOp::kLobbyAttach)
    return librelan::call(RELAN_DPERR_OUTOFMEMORY, [&] { return serve_lobby_call(request); });
  if (const librelan::LibraryLock locked; !request.game.sessions.contains(request.handle))
    return RELAN_DPERR_INVALIDPARAMS;
  if (op == SessionOp::kDpWaitReady) return wait_for_input(request.handle);
  return librelan::handle_call<BrokerSession>(
      librelan::handle_of<relan_dp>(request.handle),
      [&](BrokerSession& object) { return serve_object_call(request, object); });
}

}  // namespace

void set_session_room(std::string url, const launcher::LaunchOptions& options) {
  SessionGlobals& globals = session_globals();
  globals.url = std::move(url);
  globals.impairment = options.impairment;
  globals.room = {.hold_seconds = options.hold_seconds,
                  .loss_per_million = options.impairment.loss_per_million,
                  .make_network = impaired_network,
                  .neighbours = std::make_shared<sessions::LocalRoute::Neighbours>()};
}

int serve_session_call(BrokerRequest& request) { return static_cast<int>(serve_directplay(request)); }

// The process has exited, so create_session() adds no more sessions.
void close_sessions(BrokerClient& game) {
  librelan::call([&] {
    librelan::runtime().refresh();  // so that call() sends what closing queues
    for (const uint32_t id : std::exchange(game.sessions, {})) release_session(id);
    close_lobby_links(game);
  });
}

std::string session_drop_summary(bool only_faults) {
  sessions::Drops drops = session_globals().released_drops;
  for (const uint32_t id : session_globals().handles) {
    if (const auto object = librelan::handles().find<BrokerSession>(id)) drops += object->session.drops();
  }
  std::string text;
  drops.for_each([&](std::string_view reason, uint64_t count) {
    const bool is_normal =
        reason == name(sessions::Drop::kOtherProtocol) || reason == name(sessions::Drop::kOutOfRole);
    if (count > 0 && !(only_faults && is_normal))
      text.append(" directplay_").append(reason).append("=").append(std::to_string(count));
  });
  return text;
}

}  // namespace relan::windows
