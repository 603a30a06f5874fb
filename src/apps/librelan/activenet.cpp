// Implements <relan/activenet.h>, a session API modelled on Activision's Activenet.
#include <relan/activenet.h>

#include "apps/librelan/session_handle.h"
#include "core/bytes/little_endian.h"

namespace relan::librelan {
namespace {

using sessions::Id;
using Type = sessions::Event::Type;

class ActivenetHandle final : public OfKind<HandleKind::kActivenet, SessionHandle> {
 public:
  static constexpr std::string_view kName = "Activenet";
  static constexpr int kInvalid = RELAN_ANET_BAD;
  static constexpr int kNoMemory = RELAN_ANET_NOMEM;
  static constexpr int kPending = RELAN_ANET_BUSY;
  static constexpr int kNoMessage = RELAN_ANET_EMPTY;
  static constexpr int kTooSmall = RELAN_ANET_BADSIZE;

  using OfKind::OfKind;

  static int to_code(Result result) {
    switch (result) {
      case Result::kOk: return RELAN_ANET_OK;
      case Result::kNotInRoom:
      case Result::kNoSession:
      case Result::kUnanswered: return RELAN_ANET_CLOSED;
      case Result::kNoSuchSession: return RELAN_ANET_EMPTY;
      case Result::kNoRoom:
      case Result::kFull: return RELAN_ANET_FULL;
      case Result::kTooLarge: return RELAN_ANET_BADSIZE;
      case Result::kPending:
      case Result::kBusy: return RELAN_ANET_BUSY;
      default: return RELAN_ANET_BAD;
    }
  }

  // Returns zero once the room is joined, and otherwise an error.
  int check_connection() {
    if (!connect()) return RELAN_ANET_CLOSED;
    return is_in_room() ? RELAN_ANET_OK : kPending;
  }

  void handle_event(sessions::Event event) override {
    if (event.type == Type::kMessage) return deliver(event.id, event.other, event.data);
    const uint8_t packet_type = packet_type_of(event.type);
    if (packet_type == 0) return;
    // A system packet: 'd', the type, the group's id if there is one, then the subject's id. Ids are 16-bit.
    Bytes packet{'d', packet_type};
    LittleWriter writer(packet);
    if (event.other != 0) writer.number(event.other, 2);
    if (event.type == Type::kHostChanged) event.id = first_player_of(session.host());
    if (event.type != Type::kLost) writer.number(event.id != 0 ? event.id : Id{RELAN_ANET_ID_NONE}, 2);
    for (const Id player : session.players().ids(session.index())) deliver(0, player, packet);
  }

 private:
  static uint8_t packet_type_of(Type type) {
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

int create(relan_anet* anet, SessionHandle::CreateEntry make, relan_anet_id* id, const char* name) {
  return session_call<ActivenetHandle>(anet, [&](sessions::Session& session) {
    if (id == nullptr) return SessionHandle::Result::kNotAllowed;
    const auto made = (session.*make)(text_or(name), {}, {}, {});
    *id = static_cast<relan_anet_id>(made.index() == 0 ? *std::get_if<Id>(&made) : Id{RELAN_ANET_ID_NONE});
    return made.index() == 0 ? SessionHandle::Result::kOk : *std::get_if<SessionHandle::Result>(&made);
  });
}

int enumerate_names(const sessions::Table& table, const std::vector<Id>& ids, relan_anet_callback callback,
                    void* user) {
  if (callback == nullptr) return RELAN_ANET_BAD;
  std::vector<std::pair<relan_anet_id, std::string>> names;
  names.reserve(ids.size());
  for (const Id id : ids) names.emplace_back(static_cast<relan_anet_id>(id), table.find(id)->name);
  const LibraryUnlock unlocked;
  for (const auto& [id, name] : names) callback(user, id, name.c_str());
  callback(user, RELAN_ANET_ID_NONE, nullptr);
  return RELAN_ANET_OK;
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

relan_anet* relan_anet_create(const relan_session_options* options) {
  return create_call<relan_anet>(options, [](const auto& validated) -> void* {
    const auto invite = RoomHandle::locate(validated.url, validated.prefix, validated.default_room).invite;
    if (!invite) return nullptr;
    const auto self =
        std::make_shared<ActivenetHandle>(relan::sessions::kActivenet, *invite, validated.hold_seconds);
    return self->connect() ? add_handle(self) : nullptr;
  });
}

int relan_anet_destroy(relan_anet* anet) { return close_handle<ActivenetHandle>(anet); }

int relan_anet_enum_sessions(relan_anet* anet, const relan_guid* application, relan_session_callback callback,
                             void* user) {
  return handle_call<ActivenetHandle>(anet, [&](ActivenetHandle& self) -> int {
    if (const int error = callback == nullptr ? RELAN_ANET_BAD : self.check_connection()) return error;
    enumerate(self.listings(application),
              [&](const relan_session_desc& session) { return callback(user, &session) != 0; });
    const LibraryUnlock unlocked;
    callback(user, nullptr);
    return RELAN_ANET_OK;
  });
}

int relan_anet_host(relan_anet* anet, const relan_session_desc* session) {
  return handle_call<ActivenetHandle>(anet, [&](ActivenetHandle& self) -> int {
    const auto validated = read_sized(session);
    if (const int error = validated ? self.check_connection() : RELAN_ANET_BAD) return error;
    const bool outside = self.session.state() == relan::sessions::Session::State::kOutside;
    const SessionHandle::Result result = self.describe(*validated, /*hosting=*/true);
    // Outside a session, kInSession means that a host without relan's extensions has the room's only session.
    return outside && result == SessionHandle::Result::kInSession ? RELAN_ANET_FULL
                                                                  : ActivenetHandle::to_code(result);
  });
}

int relan_anet_join(relan_anet* anet, const relan_guid* instance, const char* password) {
  return join_session<ActivenetHandle>(anet, instance, password);
}

int relan_anet_close(relan_anet* anet) {
  return handle_call<ActivenetHandle>(anet, [](ActivenetHandle& self) { self.close(); });
}

int relan_anet_get_session_desc(relan_anet* anet, relan_session_desc* session) {
  return handle_call<ActivenetHandle>(anet, [&](ActivenetHandle& self) {
    if (session == nullptr || !check_size(session, sizeof *session, false)) return RELAN_ANET_BAD;
    if (!self.is_member()) return RELAN_ANET_CLOSED;
    write_sized(self.description(), *session);
    return RELAN_ANET_OK;
  });
}

int relan_anet_set_session_desc(relan_anet* anet, const relan_session_desc* session) {
  return handle_call<ActivenetHandle>(anet, [&](ActivenetHandle& self) {
    const auto validated = read_sized(session);
    return validated ? ActivenetHandle::to_code(self.describe(*validated, /*hosting=*/false))
                     : RELAN_ANET_BAD;
  });
}

int relan_anet_create_player(relan_anet* anet, relan_anet_id* id, const char* name) {
  return create(anet, &relan::sessions::Session::create_player, id, name);
}

int relan_anet_create_group(relan_anet* anet, relan_anet_id* id, const char* name) {
  return create(anet, &relan::sessions::Session::create_group, id, name);
}

int relan_anet_destroy_player(relan_anet* anet, relan_anet_id id) {
  return session_call<ActivenetHandle>(anet, [&](auto& session) { return session.destroy_player(id); });
}

int relan_anet_get_player_name(relan_anet* anet, relan_anet_id id, char* name, size_t capacity) {
  return handle_call<ActivenetHandle>(anet, [&](ActivenetHandle& self) {
    const relan::sessions::Entry* player = self.session.players().find(id);
    if (player == nullptr) return RELAN_ANET_EMPTY;
    write_text(player->name, name, capacity);
    return name != nullptr && player->name.size() < capacity ? RELAN_ANET_OK : RELAN_ANET_BADSIZE;
  });
}

int relan_anet_set_player_data(relan_anet* anet, relan_anet_id id, uint16_t key, const void* data,
                               size_t size) {
  return session_call<ActivenetHandle>(anet, [&](auto& session) {
    return data == nullptr && size > 0 ? SessionHandle::Result::kNotAllowed
                                       : session.set_data(id, key, view_of(data, size));
  });
}

int relan_anet_get_player_data(relan_anet* anet, relan_anet_id id, uint16_t key, void* buffer, size_t* size) {
  return handle_call<ActivenetHandle>(anet, [&](ActivenetHandle& self) {
    const relan::sessions::Entry* player = self.session.players().find(id);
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
  return session_call<ActivenetHandle>(anet, [&](auto& session) { return session.destroy_group(id); });
}

int relan_anet_add_player_to_group(relan_anet* anet, relan_anet_id group, relan_anet_id player) {
  return session_call<ActivenetHandle>(anet,
                                       [&](auto& session) { return session.set_link(group, player, true); });
}

int relan_anet_remove_player_from_group(relan_anet* anet, relan_anet_id group, relan_anet_id player) {
  return session_call<ActivenetHandle>(anet,
                                       [&](auto& session) { return session.set_link(group, player, false); });
}

int relan_anet_enum_players(relan_anet* anet, relan_anet_id group, relan_anet_callback callback, void* user) {
  return handle_call<ActivenetHandle>(anet, [&](ActivenetHandle& self) -> int {
    const relan::sessions::Table& players = self.session.players();
    const relan::sessions::Entry* found = self.session.groups().find(group);
    if (group != 0 && found == nullptr) return RELAN_ANET_EMPTY;
    return enumerate_names(players, found != nullptr ? found->players : players.ids(), callback, user);
  });
}

int relan_anet_enum_groups(relan_anet* anet, relan_anet_callback callback, void* user) {
  return handle_call<ActivenetHandle>(anet, [&](ActivenetHandle& self) {
    return enumerate_names(self.session.groups(), self.session.groups().ids(), callback, user);
  });
}

int relan_anet_send(relan_anet* anet, relan_anet_id from, relan_anet_id to, const void* data, size_t size) {
  return session_call<ActivenetHandle>(anet, [&](relan::sessions::Session& session) {
    if (data == nullptr && size > 0) return SessionHandle::Result::kNotAllowed;
    const relan::sessions::Entry* sender = session.players().find(from);
    const bool known =
        to == 0 || session.players().find(to) != nullptr || session.groups().find(to) != nullptr;
    const bool discard = sender != nullptr && sender->owner == session.index() && (to == from || !known);
    return discard ? SessionHandle::Result::kOk : session.send(from, to, view_of(data, size));
  });
}

int relan_anet_receive(relan_anet* anet, relan_anet_id* from, relan_anet_id* to, void* buffer, size_t* size) {
  return receive_message<ActivenetHandle>(anet, from, to, buffer, size);
}

int relan_anet_failure(relan_anet* anet, char* text, size_t capacity) {
  return explain_failure<ActivenetHandle>(anet, text, capacity);
}
int relan_anet_drops(relan_anet* anet, char* text, size_t capacity) {
  return list_drops<ActivenetHandle>(anet, text, capacity);
}
