// <relan/directplay.h>
#include <relan/directplay.h>

#include "apps/librelan/session_peer.h"

namespace relan::librelan {
namespace {

using sessions::Id;
using Type = sessions::Event::Type;

relan_dp_result to_dp(SessionPeer::Result result) {
  switch (result) {
    case SessionPeer::Result::kOk: return RELAN_DP_OK;
    case SessionPeer::Result::kNoSeat:
    case SessionPeer::Result::kNoSuchSession:
    case SessionPeer::Result::kUnanswered: return RELAN_DPERR_NOCONNECTION;
    case SessionPeer::Result::kInSession: return RELAN_DPERR_ALREADYINITIALIZED;
    case SessionPeer::Result::kNoSession: return RELAN_DPERR_NOSESSIONS;
    case SessionPeer::Result::kWrongPassword: return RELAN_DPERR_INVALIDPASSWORD;
    case SessionPeer::Result::kNoRoom: return RELAN_DPERR_NONEWPLAYERS;
    case SessionPeer::Result::kNotAllowed: return RELAN_DPERR_ACCESSDENIED;
    case SessionPeer::Result::kUnknownId: return RELAN_DPERR_INVALIDPLAYER;
    case SessionPeer::Result::kTooLarge: return RELAN_DPERR_INVALIDPARAMS;
    case SessionPeer::Result::kBusy: return RELAN_DPERR_BUSY;
    case SessionPeer::Result::kFull: break;
  }
  return RELAN_DPERR_GENERIC;
}

relan_session_desc flagged(relan_session_desc description) {
  description.flags &= ~uint32_t{RELAN_DPSESSION_PASSWORDREQUIRED};
  if (description.has_password != 0) description.flags |= RELAN_DPSESSION_PASSWORDREQUIRED;
  return description;
}

class DirectPlay final : public SessionPeer {
 public:
  static constexpr Kind kKind = Kind::kDirectPlay;
  static constexpr std::string_view kName = "DirectPlay";

  DirectPlay(std::optional<link::Url> url, int32_t hold_seconds)
      : SessionPeer(kKind, sessions::kDirectPlay, std::move(url), hold_seconds) {}

  // Zero once we are in the room.
  relan_dp_result check_connection() {
    if (!initialized) return RELAN_DPERR_UNINITIALIZED;
    const Connection connection = connect();
    if (connection == Connection::kUp) return RELAN_DP_OK;
    return connection == Connection::kPending ? RELAN_DPERR_CONNECTING : RELAN_DPERR_NOCONNECTION;
  }

  [[nodiscard]] bool is_member() const { return session.state() == sessions::Session::State::kMember; }

  // Its id is zero if there is none.
  [[nodiscard]] relan_dp_entry entry(Id id) const {
    relan_dp_entry given{.size = sizeof given};
    const sessions::Entry* group = session.groups().find(id);
    const sessions::Entry* found = group != nullptr ? group : session.players().find(id);
    if (found == nullptr) return given;
    given = {sizeof given, id, group != nullptr, found->owner == session.index(),
             found->owner == session.host()};
    write_text(found->name, given.short_name, sizeof given.short_name);
    write_text(found->long_name, given.long_name, sizeof given.long_name);
    const Bytes& data = found->data.begin()->second;
    given.data_size = static_cast<uint32_t>(data.size());
    std::ranges::copy(data, given.data);
    return given;
  }

  relan_dp_result enumerate_entries(const std::vector<Id>& ids, relan_dp_callback callback,
                                    void* user) const {
    if (callback == nullptr) return RELAN_DPERR_INVALIDPARAMS;
    if (!is_member()) return RELAN_DPERR_NOSESSIONS;
    std::vector<relan_dp_entry> entries;
    for (const int hosts : {1, 0}) {
      for (const Id id : ids) {
        if (const relan_dp_entry one = entry(id); one.is_hosts == hosts) entries.push_back(one);
      }
    }
    enumerate(entries, [&](const relan_dp_entry& one) { return callback(user, &one) != 0; });
    return RELAN_DP_OK;
  }

  void handle_event(sessions::Event event) override {
    if (event.type == Type::kMessage) return deliver(event.id, event.other, event.data);
    const bool silenced =
        event.type == Type::kPlayerData && (description().flags & RELAN_DPSESSION_NODATAMESSAGES) != 0;
    if (event.own != (event.type == Type::kHostChanged) || silenced) return;
    const Id subject = event.type == Type::kHostChanged ? first_player_of(session.index()) : event.id;
    const relan_dp_system_message message{system_type(event.type), event.other, entry(subject),
                                          flagged(description())};
    deliver(0, 0, view_of(&message, sizeof message));
  }

  bool initialized = false;

 private:
  static uint32_t system_type(Type type) {
    switch (type) {
      case Type::kPlayerAdded:
      case Type::kGroupAdded: return RELAN_DPSYS_CREATEPLAYERORGROUP;
      case Type::kPlayerRemoved:
      case Type::kGroupRemoved: return RELAN_DPSYS_DESTROYPLAYERORGROUP;
      case Type::kPlayerData: return RELAN_DPSYS_SETPLAYERORGROUPDATA;
      case Type::kPlayerName: return RELAN_DPSYS_SETPLAYERORGROUPNAME;
      case Type::kLinked: return RELAN_DPSYS_ADDPLAYERTOGROUP;
      case Type::kUnlinked: return RELAN_DPSYS_DELETEPLAYERFROMGROUP;
      case Type::kDescription: return RELAN_DPSYS_SETSESSIONDESC;
      case Type::kHostChanged: return RELAN_DPSYS_HOST;
      default: return RELAN_DPSYS_SESSIONLOST;
    }
  }
};

template <typename Body>
relan_dp_result with(relan_dp* dp, Body body) {
  return lodger_call<DirectPlay, relan_dp_result>(dp, RELAN_DPERR_INVALIDPARAMS, RELAN_DPERR_OUTOFMEMORY,
                                                  body);
}

// `body` gives a SessionPeer::Result.
template <typename Body>
relan_dp_result with_session(relan_dp* dp, const void* data, size_t size, Body body) {
  return with(dp, [&](DirectPlay& peer) {
    return data == nullptr && size > 0 ? RELAN_DPERR_INVALIDPARAMS : to_dp(body(peer.session));
  });
}

using Maker = std::variant<Id, SessionPeer::Result> (sessions::Session::*)(std::string_view, std::string_view,
                                                                           ByteView);

relan_dp_result create(relan_dp* dp, Maker make, relan_dp_id* id, const char* short_name,
                       const char* long_name, const void* data, size_t size) {
  return with_session(dp, data, size, [&](sessions::Session& session) {
    if (id == nullptr) return SessionPeer::Result::kTooLarge;
    const auto made = (session.*make)(text_or(short_name), text_or(long_name), view_of(data, size));
    *id = made.index() == 0 ? *std::get_if<Id>(&made) : 0;
    return made.index() == 0 ? SessionPeer::Result::kOk : *std::get_if<SessionPeer::Result>(&made);
  });
}

relan_dp_result describe(relan_dp* dp, const relan_session_desc* session, bool hosting) {
  return with(dp, [&](DirectPlay& peer) {
    const auto given = read_sized(session);
    if (!given) return RELAN_DPERR_INVALIDPARAMS;
    const relan_dp_result connection = hosting ? peer.check_connection() : RELAN_DP_OK;
    return connection != RELAN_DP_OK ? connection : to_dp(peer.describe(*given, hosting));
  });
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

relan_dp* relan_dp_create(const relan_session_options* options) {
  return call<relan_dp*>(nullptr, [&]() -> relan_dp* {
    const auto given = read_sized(options);
    if (!given) return nullptr;
    const RoomHandle::Place place = RoomHandle::find_place(given->url, given->prefix, given->default_room);
    return place.malformed ? nullptr
                           : static_cast<relan_dp*>(
                                 give_handle(std::make_shared<DirectPlay>(place.url, given->hold_seconds)));
  });
}

relan_dp_result relan_dp_release(relan_dp* dp) {
  return with(dp, [&](DirectPlay& /*peer*/) {
    runtime().handles().close(id_of(dp));
    return RELAN_DP_OK;
  });
}

const char* relan_dp_connection(relan_dp* dp) {
  return lodger_call<DirectPlay, const char*>(
      dp, nullptr, nullptr, [](DirectPlay& peer) { return peer.has_url() ? "Internet (relay)" : nullptr; });
}

relan_dp_result relan_dp_initialize_connection(relan_dp* dp) {
  return with(dp, [](DirectPlay& peer) {
    if (peer.initialized) return RELAN_DPERR_ALREADYINITIALIZED;
    peer.initialized = peer.connect() != SessionPeer::Connection::kNone;
    return peer.initialized ? RELAN_DP_OK : RELAN_DPERR_NOCONNECTION;
  });
}

relan_dp_result relan_dp_enum_sessions(relan_dp* dp, const relan_guid* application,
                                       relan_session_callback callback, void* user) {
  return with(dp, [&](DirectPlay& peer) {
    const relan_dp_result result = callback == nullptr ? RELAN_DPERR_INVALIDPARAMS : peer.check_connection();
    if (result != RELAN_DP_OK) return result;
    enumerate(peer.listings(application), [&](const relan_session_desc& listed) {
      const relan_session_desc session = flagged(listed);
      return callback(user, &session) != 0;
    });
    return RELAN_DP_OK;
  });
}

relan_dp_result relan_dp_host(relan_dp* dp, const relan_session_desc* session) {
  return describe(dp, session, true);
}
relan_dp_result relan_dp_set_session_desc(relan_dp* dp, const relan_session_desc* session) {
  return describe(dp, session, false);
}

relan_dp_result relan_dp_join(relan_dp* dp, const relan_guid* instance, const char* password) {
  return with(dp, [&](DirectPlay& peer) {
    if (instance == nullptr) return RELAN_DPERR_INVALIDPARAMS;
    const relan_dp_result connection = peer.is_joining() ? RELAN_DP_OK : peer.check_connection();
    if (connection != RELAN_DP_OK) return connection;
    const auto answer = peer.join(*instance, password);
    return answer ? to_dp(*answer) : RELAN_DPERR_CONNECTING;
  });
}

relan_dp_result relan_dp_close(relan_dp* dp) {
  return with(dp, [](DirectPlay& peer) {
    peer.close();
    return RELAN_DP_OK;
  });
}

relan_dp_result relan_dp_get_session_desc(relan_dp* dp, relan_session_desc* session) {
  return with(dp, [&](DirectPlay& peer) {
    if (session == nullptr || !check_size(session, sizeof *session, false)) return RELAN_DPERR_INVALIDPARAMS;
    if (!peer.is_member()) return RELAN_DPERR_NOSESSIONS;
    write_sized(flagged(peer.description()), *session);
    return RELAN_DP_OK;
  });
}

relan_dp_result relan_dp_create_player(relan_dp* dp, relan_dp_id* id, const char* short_name,
                                       const char* long_name, const void* data, size_t size) {
  return create(dp, &relan::sessions::Session::create_player, id, short_name, long_name, data, size);
}

relan_dp_result relan_dp_create_group(relan_dp* dp, relan_dp_id* id, const char* short_name,
                                      const char* long_name, const void* data, size_t size) {
  return create(dp, &relan::sessions::Session::create_group, id, short_name, long_name, data, size);
}

relan_dp_result relan_dp_destroy_player(relan_dp* dp, relan_dp_id id) {
  return with_session(dp, nullptr, 0, [&](auto& session) { return session.destroy_player(id); });
}

relan_dp_result relan_dp_set_player_name(relan_dp* dp, relan_dp_id id, const char* short_name,
                                         const char* long_name) {
  return with_session(dp, nullptr, 0, [&](auto& session) {
    return session.rename_player(id, text_or(short_name), text_or(long_name));
  });
}

relan_dp_result relan_dp_set_player_data(relan_dp* dp, relan_dp_id id, const void* data, size_t size) {
  return with_session(dp, data, size,
                      [&](auto& session) { return session.set_data(id, 0, view_of(data, size)); });
}

relan_dp_result relan_dp_destroy_group(relan_dp* dp, relan_dp_id id) {
  return with_session(dp, nullptr, 0, [&](auto& session) { return session.destroy_group(id); });
}

relan_dp_result relan_dp_add_player_to_group(relan_dp* dp, relan_dp_id group, relan_dp_id player) {
  return with_session(dp, nullptr, 0, [&](auto& session) { return session.set_link(group, player, true); });
}

relan_dp_result relan_dp_delete_player_from_group(relan_dp* dp, relan_dp_id group, relan_dp_id player) {
  return with_session(dp, nullptr, 0, [&](auto& session) { return session.set_link(group, player, false); });
}

relan_dp_result relan_dp_get_entry(relan_dp* dp, relan_dp_id id, relan_dp_entry* entry) {
  return with(dp, [&](DirectPlay& peer) {
    if (entry == nullptr || !check_size(entry, sizeof *entry, false)) return RELAN_DPERR_INVALIDPARAMS;
    write_sized(peer.entry(id), *entry);
    return entry->id != 0 ? RELAN_DP_OK : RELAN_DPERR_INVALIDPLAYER;
  });
}

relan_dp_result relan_dp_enum_players(relan_dp* dp, relan_dp_id group, relan_dp_callback callback,
                                      void* user) {
  return with(dp, [&](DirectPlay& peer) {
    const relan::sessions::Entry* found = peer.session.groups().find(group);
    if (group != 0 && found == nullptr) return RELAN_DPERR_INVALIDPLAYER;
    return peer.enumerate_entries(found != nullptr ? found->players : peer.session.players().ids(), callback,
                                  user);
  });
}

relan_dp_result relan_dp_enum_groups(relan_dp* dp, relan_dp_callback callback, void* user) {
  return with(dp, [&](DirectPlay& peer) {
    return peer.enumerate_entries(peer.session.groups().ids(), callback, user);
  });
}

relan_dp_result relan_dp_send(relan_dp* dp, relan_dp_id from, relan_dp_id to, const void* data, size_t size) {
  return with_session(dp, data, size,
                      [&](auto& session) { return session.send(from, to, view_of(data, size)); });
}

relan_dp_result relan_dp_receive(relan_dp* dp, relan_dp_id* from, relan_dp_id* to, void* buffer,
                                 uint32_t* size) {
  return with(dp, [&](DirectPlay& peer) {
    if (size == nullptr) return RELAN_DPERR_INVALIDPARAMS;
    const relan::MutableBytes space = space_of(buffer, *size);
    const auto received = peer.receive(space);
    if (!received) return RELAN_DPERR_NOMESSAGES;
    if (from != nullptr) *from = received->from;
    if (to != nullptr) *to = received->to;
    *size = static_cast<uint32_t>(received->size);
    return received->size <= space.size() ? RELAN_DP_OK : RELAN_DPERR_BUFFERTOOSMALL;
  });
}

int relan_dp_failure(relan_dp* dp, char* text, size_t capacity) {
  return explain_lodger<DirectPlay>(dp, text, capacity);
}
int relan_dp_drops(relan_dp* dp, char* text, size_t capacity) {
  return list_drops<DirectPlay>(dp, text, capacity);
}
