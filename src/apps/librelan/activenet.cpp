// <relan/activenet.h>
#include <relan/activenet.h>

#include "apps/librelan/session_peer.h"
#include "core/bytes/little_endian.h"

namespace relan::librelan {
namespace {

using sessions::Id;
using Type = sessions::Event::Type;

int to_anet(SessionPeer::Result result) {
  switch (result) {
    case SessionPeer::Result::kOk: return RELAN_ANET_OK;
    case SessionPeer::Result::kNoSeat:
    case SessionPeer::Result::kNoSession:
    case SessionPeer::Result::kUnanswered: return RELAN_ANET_CLOSED;
    case SessionPeer::Result::kNoSuchSession: return RELAN_ANET_EMPTY;
    case SessionPeer::Result::kNoRoom:
    case SessionPeer::Result::kFull: return RELAN_ANET_FULL;
    case SessionPeer::Result::kTooLarge: return RELAN_ANET_BADSIZE;
    case SessionPeer::Result::kBusy: return RELAN_ANET_BUSY;
    default: return RELAN_ANET_BAD;
  }
}

class Activenet final : public SessionPeer {
 public:
  static constexpr Kind kKind = Kind::kActivenet;
  static constexpr std::string_view kName = "Activenet";

  Activenet(link::Url url, int32_t hold_seconds)
      : SessionPeer(kKind, sessions::kActivenet, std::move(url), hold_seconds) {}

  // Zero once we are in the room.
  int check_connection() {
    const Connection connection = connect();
    if (connection == Connection::kUp) return RELAN_ANET_OK;
    return connection == Connection::kPending ? RELAN_ANET_BUSY : RELAN_ANET_CLOSED;
  }

  void handle_event(sessions::Event event) override {
    if (event.type == Type::kMessage) return deliver(event.id, event.other, event.data);
    const uint8_t letter = letter_of(event.type);
    Bytes packet{'d', letter};
    LittleWriter writer(packet);
    if (event.other != 0) writer.number(event.other, 2);
    if (event.type == Type::kHostChanged) event.id = first_player_of(session.host());
    if (event.type != Type::kLost) writer.number(event.id != 0 ? event.id : Id{RELAN_ANET_ID_NONE}, 2);
    for (const Id player : session.players().ids(session.index())) {
      if (letter != 0) deliver(0, player, packet);
    }
  }

 private:
  static uint8_t letter_of(Type type) {
    switch (type) {
      case Type::kPlayerAdded: return RELAN_ANET_PLAYER_ADDED;
      case Type::kPlayerRemoved: return RELAN_ANET_PLAYER_REMOVED;
      case Type::kGroupAdded: return RELAN_ANET_GROUP_ADDED;
      case Type::kGroupRemoved: return RELAN_ANET_GROUP_REMOVED;
      case Type::kLinked: return RELAN_ANET_GROUP_ENTERED;
      case Type::kUnlinked: return RELAN_ANET_GROUP_LEFT;
      case Type::kHostChanged: return RELAN_ANET_NEW_HOST;
      case Type::kLost: return RELAN_ANET_SESSION_LOST;
      default: return 0;
    }
  }
};

template <typename Body>
int with(relan_anet* anet, Body body) {
  return lodger_call<Activenet, int>(anet, RELAN_ANET_BAD, RELAN_ANET_NOMEM, body);
}

// `body` gives a SessionPeer::Result.
template <typename Body>
int with_session(relan_anet* anet, Body body) {
  return with(anet, [&](Activenet& peer) { return to_anet(body(peer.session)); });
}

using Maker = std::variant<Id, SessionPeer::Result> (sessions::Session::*)(std::string_view, std::string_view,
                                                                           ByteView);

int create(relan_anet* anet, Maker make, relan_anet_id* id, const char* name) {
  return with_session(anet, [&](sessions::Session& session) {
    if (id == nullptr) return SessionPeer::Result::kNotAllowed;
    const auto made = (session.*make)(text_or(name), {}, {});
    *id = static_cast<relan_anet_id>(made.index() == 0 ? *std::get_if<Id>(&made) : Id{RELAN_ANET_ID_NONE});
    return made.index() == 0 ? SessionPeer::Result::kOk : *std::get_if<SessionPeer::Result>(&made);
  });
}

int enumerate_names(const sessions::Table& table, const std::vector<Id>& ids, relan_anet_callback callback,
                    void* user) {
  if (callback == nullptr) return RELAN_ANET_BAD;
  std::vector<std::pair<relan_anet_id, std::string>> names;
  names.reserve(ids.size());
  for (const Id id : ids) names.emplace_back(static_cast<relan_anet_id>(id), table.find(id)->name);
  const Unlocked unlocked;
  for (const auto& [id, name] : names) callback(user, id, name.c_str());
  callback(user, RELAN_ANET_ID_NONE, nullptr);
  return RELAN_ANET_OK;
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

relan_anet* relan_anet_create(const relan_session_options* options) {
  return call<relan_anet*>(nullptr, [&]() -> relan_anet* {
    const auto given = read_sized(options);
    const auto url =
        given ? RoomHandle::find_place(given->url, given->prefix, given->default_room).url : std::nullopt;
    const auto peer = url ? std::make_shared<Activenet>(*url, given->hold_seconds) : nullptr;
    return peer && peer->connect() != SessionPeer::Connection::kNone
               ? static_cast<relan_anet*>(give_handle(peer))
               : nullptr;
  });
}

int relan_anet_destroy(relan_anet* anet) {
  return with(anet, [&](Activenet& /*peer*/) {
    runtime().handles().close(id_of(anet));
    return RELAN_ANET_OK;
  });
}

int relan_anet_enum_sessions(relan_anet* anet, const relan_guid* application, relan_session_callback callback,
                             void* user) {
  return with(anet, [&](Activenet& peer) -> int {
    const int result = callback == nullptr ? RELAN_ANET_BAD : peer.check_connection();
    if (result != RELAN_ANET_OK) return result;
    enumerate(peer.listings(application),
              [&](const relan_session_desc& session) { return callback(user, &session) != 0; });
    const Unlocked unlocked;
    callback(user, nullptr);
    return RELAN_ANET_OK;
  });
}

int relan_anet_host(relan_anet* anet, const relan_session_desc* session) {
  return with(anet, [&](Activenet& peer) -> int {
    const auto given = read_sized(session);
    const int connection = given ? peer.check_connection() : RELAN_ANET_BAD;
    if (connection != RELAN_ANET_OK) return connection;
    const bool outside = peer.session.state() == relan::sessions::Session::State::kOutside;
    const SessionPeer::Result result = peer.describe(*given, true);
    return outside && result == SessionPeer::Result::kInSession ? RELAN_ANET_FULL : to_anet(result);
  });
}

int relan_anet_join(relan_anet* anet, const relan_guid* instance, const char* password) {
  return with(anet, [&](Activenet& peer) -> int {
    if (instance == nullptr) return RELAN_ANET_BAD;
    const int connection = peer.is_joining() ? RELAN_ANET_OK : peer.check_connection();
    if (connection != RELAN_ANET_OK) return connection;
    const auto answer = peer.join(*instance, password);
    return answer ? to_anet(*answer) : RELAN_ANET_BUSY;
  });
}

int relan_anet_close(relan_anet* anet) {
  return with(anet, [](Activenet& peer) {
    peer.close();
    return RELAN_ANET_OK;
  });
}

int relan_anet_get_session_desc(relan_anet* anet, relan_session_desc* session) {
  return with(anet, [&](Activenet& peer) {
    if (session == nullptr || !check_size(session, sizeof *session, false)) return RELAN_ANET_BAD;
    if (peer.session.state() != relan::sessions::Session::State::kMember) return RELAN_ANET_CLOSED;
    write_sized(peer.description(), *session);
    return RELAN_ANET_OK;
  });
}

int relan_anet_set_session_desc(relan_anet* anet, const relan_session_desc* session) {
  return with(anet, [&](Activenet& peer) {
    const auto given = read_sized(session);
    return given ? to_anet(peer.describe(*given, false)) : RELAN_ANET_BAD;
  });
}

int relan_anet_create_player(relan_anet* anet, relan_anet_id* id, const char* name) {
  return create(anet, &relan::sessions::Session::create_player, id, name);
}

int relan_anet_create_group(relan_anet* anet, relan_anet_id* id, const char* name) {
  return create(anet, &relan::sessions::Session::create_group, id, name);
}

int relan_anet_destroy_player(relan_anet* anet, relan_anet_id id) {
  return with_session(anet, [&](auto& session) { return session.destroy_player(id); });
}

int relan_anet_get_player_name(relan_anet* anet, relan_anet_id id, char* name, size_t capacity) {
  return with(anet, [&](Activenet& peer) {
    const relan::sessions::Entry* player = peer.session.players().find(id);
    if (player == nullptr) return RELAN_ANET_EMPTY;
    write_text(player->name, name, capacity);
    return name != nullptr && player->name.size() < capacity ? RELAN_ANET_OK : RELAN_ANET_BADSIZE;
  });
}

int relan_anet_set_player_data(relan_anet* anet, relan_anet_id id, uint16_t key, const void* data,
                               size_t size) {
  return with_session(anet, [&](auto& session) {
    return data == nullptr && size > 0 ? SessionPeer::Result::kNotAllowed
                                       : session.set_data(id, key, view_of(data, size));
  });
}

int relan_anet_get_player_data(relan_anet* anet, relan_anet_id id, uint16_t key, void* buffer, size_t* size) {
  return with(anet, [&](Activenet& peer) {
    const relan::sessions::Entry* player = peer.session.players().find(id);
    if (size == nullptr) return RELAN_ANET_BAD;
    if (player == nullptr || !player->data.contains(key)) return RELAN_ANET_EMPTY;
    const relan::Bytes& data = player->data.find(key)->second;
    const relan::MutableBytes space = space_of(buffer, std::exchange(*size, data.size()));
    if (space.size() < data.size()) return RELAN_ANET_BADSIZE;
    std::ranges::copy(data, space.begin());
    return RELAN_ANET_OK;
  });
}

int relan_anet_destroy_group(relan_anet* anet, relan_anet_id id) {
  return with_session(anet, [&](auto& session) { return session.destroy_group(id); });
}

int relan_anet_add_player_to_group(relan_anet* anet, relan_anet_id group, relan_anet_id player) {
  return with_session(anet, [&](auto& session) { return session.set_link(group, player, true); });
}

int relan_anet_remove_player_from_group(relan_anet* anet, relan_anet_id group, relan_anet_id player) {
  return with_session(anet, [&](auto& session) { return session.set_link(group, player, false); });
}

int relan_anet_enum_players(relan_anet* anet, relan_anet_id group, relan_anet_callback callback, void* user) {
  return with(anet, [&](Activenet& peer) -> int {
    const relan::sessions::Table& players = peer.session.players();
    const relan::sessions::Entry* found = peer.session.groups().find(group);
    if (group != 0 && found == nullptr) return RELAN_ANET_EMPTY;
    return enumerate_names(players, found != nullptr ? found->players : players.ids(), callback, user);
  });
}

int relan_anet_enum_groups(relan_anet* anet, relan_anet_callback callback, void* user) {
  return with(anet, [&](Activenet& peer) {
    return enumerate_names(peer.session.groups(), peer.session.groups().ids(), callback, user);
  });
}

int relan_anet_send(relan_anet* anet, relan_anet_id from, relan_anet_id to, const void* data, size_t size) {
  return with_session(anet, [&](relan::sessions::Session& session) {
    if (data == nullptr && size > 0) return SessionPeer::Result::kNotAllowed;
    const relan::sessions::Entry* sender = session.players().find(from);
    const bool known =
        to == 0 || session.players().find(to) != nullptr || session.groups().find(to) != nullptr;
    const bool goes_nowhere = sender != nullptr && sender->owner == session.index() && (to == from || !known);
    return goes_nowhere ? SessionPeer::Result::kOk : session.send(from, to, view_of(data, size));
  });
}

int relan_anet_receive(relan_anet* anet, relan_anet_id* from, relan_anet_id* to, void* buffer, size_t* size) {
  return with(anet, [&](Activenet& peer) {
    if (size == nullptr) return RELAN_ANET_BAD;
    const relan::MutableBytes space = space_of(buffer, *size);
    const auto received = peer.receive(space);
    if (!received) return RELAN_ANET_EMPTY;
    if (from != nullptr) *from = static_cast<relan_anet_id>(received->from);
    if (to != nullptr) *to = static_cast<relan_anet_id>(received->to);
    *size = received->size;
    return received->size <= space.size() ? RELAN_ANET_OK : RELAN_ANET_BADSIZE;
  });
}

int relan_anet_failure(relan_anet* anet, char* text, size_t capacity) {
  return explain_lodger<Activenet>(anet, text, capacity);
}
int relan_anet_drops(relan_anet* anet, char* text, size_t capacity) {
  return list_drops<Activenet>(anet, text, capacity);
}
