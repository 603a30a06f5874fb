// Implements <relan/room.h>.
#include "apps/librelan/call.h"
#include "apps/librelan/room_handle.h"
#include "apps/messages/invites.h"

namespace relan::librelan {
namespace {

// Milliseconds between polls in wasm, where librelan runs only inside API calls and input wakes nothing.
constexpr uint32_t kWasmPollInterval = 16;

int make_invite(std::string_view relay_url, char* invite, size_t capacity) {
  const auto fail_url = [](const std::string& problem) {
    return fail(RELAN_INVALID, "bad `relay_url`: " + problem + ". Write it as in wss://relay.example.com");
  };
  if (messages::contains_keyed_invite(relay_url)) return fail_url("it is an invite");
  auto parsed = link::parse_url(relay_url);
  auto* relay = std::get_if<link::Url>(&parsed);
  if (relay == nullptr) return fail_url(*std::get_if<std::string>(&parsed));
  const auto secret = room::RoomSecret::generate(Runtime::network().random);
  const std::string text =
      link::Invite{messages::room_url(std::move(*relay), secret.room_name()), secret}.to_string();
  if (text.size() >= RELAN_ROOM_MAX_INVITE) return fail_url("it is too long");
  if (text.size() >= capacity)
    return fail(RELAN_TOO_SMALL, "the invite does not fit. RELAN_ROOM_MAX_INVITE bytes are always enough.");
  write_text(text, invite, capacity);
  return RELAN_OK;
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

int relan_room_make_invite(const char* relay_url, char* invite, size_t capacity) {
  write_text({}, invite, capacity);
  return call([&] {
    if (relay_url == nullptr || invite == nullptr)
      return fail_null(relay_url == nullptr ? "relay_url" : "invite");
    return make_invite(relay_url, invite, capacity);
  });
}

relan_room* relan_room_join(const char* url, const relan_room_options* options) {
  return create_call<relan_room>(options, [&](const auto& validated) {
    const RoomHandle::Location location = RoomHandle::locate(url, validated.prefix, validated.default_room);
    const auto handle = location.invite ? RoomHandle::join(*location.invite, validated) : nullptr;
    return handle ? add_handle(handle) : nullptr;
  });
}

int relan_room_leave(relan_room* room) { return close_handle<RoomHandle>(room); }

int relan_room_send(relan_room* room, int to, int message_class, const void* data, size_t size) {
  return handle_call<RoomHandle>(room, [&](RoomHandle& handle) {
    if (to < 0 || to > RELAN_EVERYONE) return fail(RELAN_INVALID, "`to` must be a member or RELAN_EVERYONE.");
    if (message_class < RELAN_ORDERED || message_class > RELAN_BULK)
      return fail(RELAN_INVALID, "`message_class` must be a relan_class.");
    if (data == nullptr && size > 0) return fail_null("data");
    if (size > RELAN_ROOM_MAX_MESSAGE)
      return fail(RELAN_TOO_LARGE, "a message has at most 65,534 bytes. Split it.");
    const int result =
        handle.send(static_cast<relan::room::Index>(to), static_cast<relan::room::Class>(message_class),
                    view_of(data, size), runtime().link_time());
    if (result == RELAN_AGAIN) scheduler().note_empty_poll();
    return result;
  });
}

int relan_room_poll(relan_room* room, relan_room_event* event) {
  return handle_call<RoomHandle>(room, [&](RoomHandle& handle) -> int {
    if (!check_output(event, "event")) return RELAN_INVALID;
    if (!handle.has_event()) {
      scheduler().note_empty_poll();
      return 0;
    }
    write_sized(handle.take_event(), *event);
    return 1;
  });
}

int relan_room_wait(relan_room* room, uint32_t timeout_ms) {
  return handle_call<RoomHandle>(room, [&](RoomHandle& handle) {
    const auto is_open = [&] { return handles().find_any(id_of(room)) != nullptr; };
    const auto outcome = scheduler().wait_ms(
        [&] { return handle.has_event() || handle.has_ended() || !is_open(); }, timeout_ms);
    if (!is_open()) return fail_handle("room");
    return handle.has_ended() ? fail(RELAN_CLOSED, "the room has ended, and has no more events.")
                              : result_of(outcome);
  });
}

int relan_room_wait_handle(relan_room* room) {
  return handle_call<RoomHandle>(room, [](RoomHandle& handle) {
    const int fd = handle.wait_handle();
    return fd >= 0 ? fd : fail(RELAN_INVALID, "wasm has no descriptors. Poll the room in each frame.");
  });
}

uint32_t relan_room_timeout(relan_room* room) {
  uint32_t timeout = 0;
  handle_call<RoomHandle>(room, [&](RoomHandle& handle) {
    if (handle.has_event()) return;
    timeout = RELAN_FOREVER;
    if (!scheduler().is_cooperative() || handle.has_ended()) return;
    const relan::Time now = runtime().link_time();
    const relan::Time due =
        std::clamp(runtime().next_deadline(), now, now + std::chrono::milliseconds(kWasmPollInterval));
    timeout = static_cast<uint32_t>(std::chrono::ceil<std::chrono::milliseconds>(due - now).count());
  });
  return timeout;
}

int relan_room_get_status(relan_room* room, relan_room_status* status) {
  return handle_call<RoomHandle>(room, [&](RoomHandle& handle) -> int {
    if (!check_output(status, "status")) return RELAN_INVALID;
    write_sized(handle.status(), *status);
    scheduler().note_empty_poll();
    return RELAN_OK;
  });
}

int relan_room_members(relan_room* room, relan_member* members, size_t capacity) {
  return handle_call<RoomHandle>(room, [&](RoomHandle& handle) {
    if (members == nullptr && capacity > 0) return fail_null("members");
    const std::vector<relan_member> present = handle.members();
    std::copy_n(present.begin(), std::min(capacity, present.size()), members);
    return static_cast<int>(present.size());
  });
}

int relan_room_failure(relan_room* room, char* text, size_t capacity) {
  write_text({}, text, capacity);
  return handle_call<RoomHandle>(room, [&](RoomHandle& handle) {
    return write_failure(handle.failure(), handle.url(), text, capacity);
  });
}
