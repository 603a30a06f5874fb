// <relan/room.h>
#include "apps/librelan/call.h"
#include "apps/librelan/event.h"
#include "apps/librelan/room_handle.h"

namespace relan::librelan {
namespace {

// In wasm nothing runs between the port's calls, and a link cannot say when it has something.
constexpr uint32_t kWasmPollInterval = 16;

template <typename Body>
int with_seat(relan_room* room, Body body) {
  return call([&]() -> int {
    runtime().refresh();
    const auto seat = runtime().handles().find<RoomHandle>(id_of(room));
    return seat ? body(*seat) : fail_handle("room");
  });
}

relan_room* join(const char* url, const relan_room_options& options) {
  const RoomHandle::Place place = RoomHandle::find_place(url, options.prefix, options.default_room);
  const auto seat = place.url ? RoomHandle::take(*place.url, options) : nullptr;
  return seat ? static_cast<relan_room*>(give_handle(seat)) : nullptr;
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

relan_room* relan_room_join(const char* url, const relan_room_options* options) {
  return call<relan_room*>(nullptr, [&] {
    const auto given = read_sized(options);
    return given ? join(url, *given) : nullptr;
  });
}

int relan_room_leave(relan_room* room) {
  return with_seat(room, [&](RoomHandle& /*seat*/) {
    runtime().handles().close(id_of(room));
    return RELAN_OK;
  });
}

int relan_room_send(relan_room* room, int to, int message_class, const void* data, size_t size) {
  return with_seat(room, [&](RoomHandle& seat) {
    if (to < 0 || to > RELAN_EVERYONE) return fail(RELAN_INVALID, "`to` must be a member or RELAN_EVERYONE.");
    if (message_class < RELAN_ORDERED || message_class > RELAN_BULK)
      return fail(RELAN_INVALID, "`message_class` must be a relan_class.");
    if (data == nullptr && size > 0) return fail_null("data");
    if (size > RELAN_ROOM_MAX_MESSAGE)
      return fail(RELAN_TOO_LARGE, "a message has at most 65,534 bytes. Split it.");
    const int result =
        seat.send(static_cast<relan::room::Index>(to), static_cast<relan::room::Class>(message_class),
                  view_of(data, size), runtime().link_time());
    if (result == RELAN_AGAIN) runtime().scheduler().note_vain_poll();
    return result;
  });
}

int relan_room_poll(relan_room* room, relan_room_event* event) {
  return with_seat(room, [&](RoomHandle& seat) -> int {
    if (event == nullptr) return fail_null("event");
    if (!check_size(event, sizeof *event, false)) return RELAN_INVALID;
    if (!seat.has_event()) {
      runtime().scheduler().note_vain_poll();
      return 0;
    }
    write_sized(seat.take_event(), *event);
    return 1;
  });
}

int relan_room_wait(relan_room* room, uint32_t timeout_ms) {
  return with_seat(room, [&](RoomHandle& seat) {
    Scheduler& scheduler = runtime().scheduler();
    const auto is_open = [&] { return runtime().handles().find_any(id_of(room)) != nullptr; };
    const auto outcome = scheduler.wait([&] { return seat.has_event() || seat.has_ended() || !is_open(); },
                                        scheduler.after(timeout_ms));
    if (!is_open()) return fail_handle("room");
    return seat.has_ended() ? fail(RELAN_CLOSED, "the room has ended, and has no more events.")
                            : result_of(outcome);
  });
}

int relan_room_wait_handle(relan_room* room) {
  return with_seat(room, [](RoomHandle& seat) {
    const int fd = seat.wait_handle();
    return fd >= 0 ? fd : fail(RELAN_INVALID, "wasm has no descriptors. Poll the room in each frame.");
  });
}

uint32_t relan_room_timeout(relan_room* room) {
  uint32_t timeout = 0;
  with_seat(room, [&](RoomHandle& seat) {
    if (seat.has_event()) return RELAN_OK;
    timeout = RELAN_FOREVER;
    if (!runtime().scheduler().takes_turns() || seat.has_ended()) return RELAN_OK;
    const relan::Time now = runtime().link_time();
    const relan::Time due =
        std::clamp(runtime().next_deadline(), now, now + std::chrono::milliseconds(kWasmPollInterval));
    timeout = static_cast<uint32_t>(std::chrono::ceil<std::chrono::milliseconds>(due - now).count());
    return RELAN_OK;
  });
  return timeout;
}

int relan_room_get_status(relan_room* room, relan_room_status* status) {
  return with_seat(room, [&](RoomHandle& seat) -> int {
    if (status == nullptr) return fail_null("status");
    if (!check_size(status, sizeof *status, false)) return RELAN_INVALID;
    write_sized(seat.status(), *status);
    runtime().scheduler().note_vain_poll();
    return RELAN_OK;
  });
}

int relan_room_members(relan_room* room, relan_member* members, size_t capacity) {
  return with_seat(room, [&](RoomHandle& seat) {
    if (members == nullptr && capacity > 0) return fail_null("members");
    const std::vector<relan_member> present = seat.members();
    std::copy_n(present.begin(), std::min(capacity, present.size()), members);
    return static_cast<int>(present.size());
  });
}

int relan_room_failure(relan_room* room, char* text, size_t capacity) {
  write_text({}, text, capacity);
  return with_seat(room,
                   [&](RoomHandle& seat) { return report(seat.failure(), seat.url(), text, capacity); });
}
