// Implements <relan/directplay.h>.
#include "apps/librelan/directplay.h"

#include "core/bytes/text.h"

namespace relan::librelan {
namespace {

using sessions::Id;
using Type = sessions::Event::Type;

constexpr uint32_t kPublicFlags = RELAN_DPPLAYER_SPECTATOR | RELAN_DPGROUP_STAGINGAREA | RELAN_DPGROUP_HIDDEN;

relan_session_desc with_password_flag(relan_session_desc description) {
  description.flags &= ~uint32_t{RELAN_DPSESSION_PASSWORDREQUIRED};
  if (description.has_password != 0) description.flags |= RELAN_DPSESSION_PASSWORDREQUIRED;
  return description;
}

class DirectPlayHandle final : public DirectPlayBase {
 public:
  using DirectPlayBase::DirectPlayBase;

  // Returns the player or group, or an entry whose id is zero if there is none.
  [[nodiscard]] relan_dp_entry entry(Id id) const {
    relan_dp_entry out{.size = sizeof out};
    const sessions::Entry* group = session.groups().find(id);
    const sessions::Entry* found = find(id);
    if (found == nullptr) return out;
    out = {sizeof out, id, group != nullptr, found->owner == session.index(), found->owner == session.host()};
    write_text(cut_utf8(found->name, sizeof out.short_name - 1), out.short_name, sizeof out.short_name);
    write_text(cut_utf8(found->long_name, sizeof out.long_name - 1), out.long_name, sizeof out.long_name);
    const Bytes& data = found->data.begin()->second;  // DirectPlay uses only key 0
    if (data.size() > sizeof out.data) return out;
    out.data_size = static_cast<uint32_t>(data.size());
    std::ranges::copy(data, out.data);
    return out;
  }

  relan_dp_result enumerate_entries(const std::vector<Id>& ids, relan_dp_callback callback,
                                    void* user) const {
    if (callback == nullptr) return RELAN_DPERR_INVALIDPARAMS;
    if (!is_member()) return RELAN_DPERR_NOSESSIONS;
    std::vector<relan_dp_entry> entries;
    for (const int hosts : {1, 0}) {  // the session host's entries come first
      for (const Id id : ids) {
        if (const relan_dp_entry one = entry(id); one.is_hosts == hosts) entries.push_back(one);
      }
    }
    enumerate(entries, [&](const relan_dp_entry& one) { return callback(user, &one) != 0; });
    return RELAN_DP_OK;
  }

  void handle_event(sessions::Event event) override {
    if (event.type == Type::kMessage) return deliver(event.id, event.other, event.data);
    const bool suppressed =
        event.type == Type::kPlayerData && (description().flags & RELAN_DPSESSION_NODATAMESSAGES) != 0;
    // Report only other machines' changes, except that a host change is reported only to the new host.
    if (event.own != (event.type == Type::kHostChanged) || suppressed) return;
    const Id subject = event.type == Type::kHostChanged ? first_player_of(session.index()) : event.id;
    const relan_dp_system_message message{system_type(event.type), event.other, entry(subject),
                                          with_password_flag(description())};
    deliver(0, 0, view_of(&message, sizeof message));
  }
};

// Runs `body` on the handle's Session, after rejecting null `data` with a nonzero size.
template <typename Body>
relan_dp_result data_call(relan_dp* dp, const void* data, size_t size, Body body) {
  return handle_call<DirectPlayHandle>(dp, [&](DirectPlayHandle& self) {
    return data == nullptr && size > 0 ? RELAN_DPERR_INVALIDPARAMS
                                       : DirectPlayHandle::to_code(body(self.session));
  });
}

relan_dp_result create(relan_dp* dp, SessionHandle::CreateEntry make, relan_dp_id* id, const char* short_name,
                       const char* long_name, const void* data, size_t size, sessions::Traits traits = {}) {
  return data_call(dp, data, size, [&](sessions::Session& session) {
    if (id == nullptr || (traits.flags & ~kPublicFlags) != 0)
      return SessionHandle::Result::kTooLarge;  // maps to DPERR_INVALIDPARAMS
    const auto made = (session.*make)(text_or(short_name), text_or(long_name), view_of(data, size), traits);
    *id = made.index() == 0 ? *std::get_if<Id>(&made) : 0;
    return made.index() == 0 ? SessionHandle::Result::kOk : *std::get_if<SessionHandle::Result>(&made);
  });
}

relan_dp_result describe(relan_dp* dp, const relan_session_desc* session, bool hosting) {
  return handle_call<DirectPlayHandle>(dp, [&](DirectPlayHandle& self) {
    const auto validated = read_sized(session);
    if (!validated) return RELAN_DPERR_INVALIDPARAMS;
    const relan_dp_result connection = hosting ? self.check_connection() : RELAN_DP_OK;
    return connection != RELAN_DP_OK ? connection
                                     : DirectPlayHandle::to_code(self.describe(*validated, hosting));
  });
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

relan_dp* relan_dp_create(const relan_session_options* options) {
  return create_call<relan_dp>(options, [](const auto& validated) -> void* {
    const RoomHandle::Location location =
        RoomHandle::locate(validated.url, validated.prefix, validated.default_room);
    if (location.malformed) return nullptr;
    return add_handle(std::make_shared<DirectPlayHandle>(relan::sessions::kDirectPlay, location.invite,
                                                         validated.hold_seconds));
  });
}

relan_dp_result relan_dp_release(relan_dp* dp) { return close_handle<DirectPlayHandle>(dp); }

const char* relan_dp_connection(relan_dp* dp) {
  const auto check = [](DirectPlayHandle& self) { return self.has_url() ? 0 : RELAN_DPERR_NOCONNECTION; };
  return handle_call<DirectPlayHandle>(dp, check) == RELAN_DP_OK ? "Internet (relay)" : nullptr;
}

relan_dp_result relan_dp_initialize_connection(relan_dp* dp) {
  return handle_call<DirectPlayHandle>(dp, [](DirectPlayHandle& self) {
    if (self.initialized) return RELAN_DPERR_ALREADYINITIALIZED;
    self.initialized = self.connect();
    return self.initialized ? RELAN_DP_OK : RELAN_DPERR_NOCONNECTION;
  });
}

relan_dp_result relan_dp_enum_sessions(relan_dp* dp, const relan_guid* application,
                                       relan_session_callback callback, void* user) {
  return handle_call<DirectPlayHandle>(dp, [&](DirectPlayHandle& self) {
    if (callback == nullptr) return RELAN_DPERR_INVALIDPARAMS;
    if (const relan_dp_result error = self.check_connection()) return error;
    enumerate(self.listings(application), [&](const relan_session_desc& listed) {
      const relan_session_desc session = with_password_flag(listed);
      return callback(user, &session) != 0;
    });
    return RELAN_DP_OK;
  });
}

relan_dp_result relan_dp_host(relan_dp* dp, const relan_session_desc* session) {
  return describe(dp, session, /*hosting=*/true);
}
relan_dp_result relan_dp_set_session_desc(relan_dp* dp, const relan_session_desc* session) {
  return describe(dp, session, /*hosting=*/false);
}

relan_dp_result relan_dp_join(relan_dp* dp, const relan_guid* instance, const char* password) {
  return join_session<DirectPlayHandle>(dp, instance, password);
}

relan_dp_result relan_dp_close(relan_dp* dp) {
  return handle_call<DirectPlayHandle>(dp, [](DirectPlayHandle& self) { self.close(); });
}

relan_dp_result relan_dp_get_session_desc(relan_dp* dp, relan_session_desc* session) {
  return handle_call<DirectPlayHandle>(dp, [&](DirectPlayHandle& self) {
    if (session == nullptr || !check_size(session, sizeof *session, false)) return RELAN_DPERR_INVALIDPARAMS;
    if (!self.is_member()) return RELAN_DPERR_NOSESSIONS;
    write_sized(with_password_flag(self.description()), *session);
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

relan_dp_result relan_dp_create_entry(relan_dp* dp, relan_dp_id* id, const relan_dp_details* details) {
  using relan::sessions::Session;
  const auto wanted = call(std::optional<relan_dp_details>(), [&] { return read_sized(details); });
  if (!wanted) return RELAN_DPERR_INVALIDPARAMS;
  return create(dp, wanted->is_group != 0 ? &Session::create_group : &Session::create_player, id,
                wanted->short_name, wanted->long_name, wanted->data, wanted->data_size,
                {.flags = wanted->flags, .parent = wanted->parent});
}

relan_dp_result relan_dp_get_details(relan_dp* dp, relan_dp_id id, relan_dp_details_callback callback,
                                     void* user) {
  return handle_call<DirectPlayHandle>(dp, [&](DirectPlayHandle& self) {
    if (callback == nullptr) return RELAN_DPERR_INVALIDPARAMS;
    if (self.find(id) == nullptr) return RELAN_DPERR_INVALIDPLAYER;
    relan::sessions::Entry entry = *self.find(id);
    const relan_dp_details details{sizeof details,
                                   self.session.groups().find(id) != nullptr,
                                   entry.flags & kPublicFlags,
                                   entry.parent,
                                   entry.name.c_str(),
                                   entry.long_name.c_str(),
                                   entry.data[0].data(),
                                   entry.data[0].size()};
    const LibraryUnlock unlocked;
    callback(user, &details);
    return RELAN_DP_OK;
  });
}

relan_dp_result relan_dp_add_group_to_group(relan_dp* dp, relan_dp_id parent, relan_dp_id group) {
  return session_call<DirectPlayHandle>(
      dp, [&](auto& session) { return session.set_shortcut(parent, group, true); });
}

relan_dp_result relan_dp_delete_group_from_group(relan_dp* dp, relan_dp_id parent, relan_dp_id group) {
  return session_call<DirectPlayHandle>(
      dp, [&](auto& session) { return session.set_shortcut(parent, group, false); });
}

relan_dp_result relan_dp_enum_groups_in_group(relan_dp* dp, relan_dp_id parent, relan_dp_callback callback,
                                              void* user) {
  return handle_call<DirectPlayHandle>(dp, [&](DirectPlayHandle& self) {
    const relan::sessions::Table& groups = self.session.groups();
    if (groups.find(parent) == nullptr) return RELAN_DPERR_INVALIDPLAYER;
    std::vector<Id> ids = groups.ids();
    std::erase_if(ids, [&](Id id) {
      return groups.find(id)->parent != parent && std::ranges::count(groups.find(parent)->shortcuts, id) == 0;
    });
    return self.enumerate_entries(ids, callback, user);
  });
}

relan_dp_result relan_dp_allow_large_messages(relan_dp* dp) {
  return handle_call<DirectPlayHandle>(
      dp, [](DirectPlayHandle& self) { self.session.delivery.max_size = RELAN_DP_MAX_LARGE_MESSAGE; });
}

relan_dp_result relan_dp_destroy_player(relan_dp* dp, relan_dp_id id) {
  return session_call<DirectPlayHandle>(dp, [&](auto& session) { return session.destroy_player(id); });
}

relan_dp_result relan_dp_set_player_name(relan_dp* dp, relan_dp_id id, const char* short_name,
                                         const char* long_name) {
  return session_call<DirectPlayHandle>(
      dp, [&](auto& session) { return session.rename_player(id, text_or(short_name), text_or(long_name)); });
}

relan_dp_result relan_dp_set_player_data(relan_dp* dp, relan_dp_id id, const void* data, size_t size) {
  return data_call(dp, data, size,
                   [&](auto& session) { return session.set_data(id, 0, view_of(data, size)); });
}

relan_dp_result relan_dp_destroy_group(relan_dp* dp, relan_dp_id id) {
  return session_call<DirectPlayHandle>(dp, [&](auto& session) { return session.destroy_group(id); });
}

relan_dp_result relan_dp_add_player_to_group(relan_dp* dp, relan_dp_id group, relan_dp_id player) {
  return session_call<DirectPlayHandle>(dp,
                                        [&](auto& session) { return session.set_link(group, player, true); });
}

relan_dp_result relan_dp_delete_player_from_group(relan_dp* dp, relan_dp_id group, relan_dp_id player) {
  return session_call<DirectPlayHandle>(
      dp, [&](auto& session) { return session.set_link(group, player, false); });
}

relan_dp_result relan_dp_get_entry(relan_dp* dp, relan_dp_id id, relan_dp_entry* entry) {
  return handle_call<DirectPlayHandle>(dp, [&](DirectPlayHandle& self) {
    if (entry == nullptr || !check_size(entry, sizeof *entry, false)) return RELAN_DPERR_INVALIDPARAMS;
    write_sized(self.entry(id), *entry);
    return entry->id != 0 ? RELAN_DP_OK : RELAN_DPERR_INVALIDPLAYER;
  });
}

relan_dp_result relan_dp_enum_players(relan_dp* dp, relan_dp_id group, relan_dp_callback callback,
                                      void* user) {
  return handle_call<DirectPlayHandle>(dp, [&](DirectPlayHandle& self) {
    const relan::sessions::Entry* found = self.session.groups().find(group);
    if (group != 0 && found == nullptr) return RELAN_DPERR_INVALIDPLAYER;
    return self.enumerate_entries(found != nullptr ? found->players : self.session.players().ids(), callback,
                                  user);
  });
}

relan_dp_result relan_dp_enum_groups(relan_dp* dp, relan_dp_callback callback, void* user) {
  return handle_call<DirectPlayHandle>(dp, [&](DirectPlayHandle& self) {
    return self.enumerate_entries(self.session.groups().ids(), callback, user);
  });
}

relan_dp_result relan_dp_send(relan_dp* dp, relan_dp_id from, relan_dp_id to, const void* data, size_t size) {
  return data_call(dp, data, size,
                   [&](auto& session) { return session.send(from, to, view_of(data, size)); });
}

relan_dp_result relan_dp_receive(relan_dp* dp, relan_dp_id* from, relan_dp_id* to, void* buffer,
                                 uint32_t* size) {
  return receive_message<DirectPlayHandle>(dp, from, to, buffer, size);
}

int relan_dp_failure(relan_dp* dp, char* text, size_t capacity) {
  return explain_failure<DirectPlayHandle>(dp, text, capacity);
}
int relan_dp_drops(relan_dp* dp, char* text, size_t capacity) {
  return list_drops<DirectPlayHandle>(dp, text, capacity);
}
