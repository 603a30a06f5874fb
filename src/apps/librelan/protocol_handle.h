// Base classes of the handles that run a protocol in a room: DirectPlay or Activenet sessions, and matches.
#pragma once

#include "apps/librelan/call.h"
#include "apps/librelan/room_handle.h"
#include "core/sim/random.h"

namespace relan::librelan {

// The RoomHandle keeps the link alive and queues events. The protocol runs only during API calls.
class ProtocolHandle : public HandleObject, public transport::PeerSender {
 public:
  using HandleObject::HandleObject;

  bool send(room::Class message_class, room::Index to, ByteView payload) override {
    return room_ && room_->send(to, message_class, payload, now()) == RELAN_OK;
  }
  [[nodiscard]] size_t backlog() const override { return room_ ? room_->unsent() : 0; }
  [[nodiscard]] Time now() const override { return runtime().link_time(); }
  uint32_t random() override {
    return static_cast<uint32_t>(sim::Random(room_->entropy() + (++draws_ << 48)).next() >> 32);
  }

  void handle_close() override {
    if (room_) std::exchange(room_, nullptr)->handle_close();
  }

  virtual int explain(char* text, size_t capacity) const {
    return room_ ? write_failure(room_->failure(), room_->url(), text, capacity)
                 : write_failure(std::nullopt, {}, text, capacity);
  }

 protected:
  // Passes queued room events to `listener` while `can_take_more()`, then runs the listener's timers.
  template <typename Test>
  void feed(transport::PeerListener& listener, Test can_take_more) {
    while (room_ && room_->has_event() && can_take_more()) room_->feed(listener);
    listener.handle_timeout();
  }

  std::shared_ptr<RoomHandle> room_;  // null before joining and after leaving

 private:
  uint64_t draws_ = 0;  // calls of random() so far
};

// Handle of a match whose protocol is `Game`. Leaves the room if the protocol fails, so that no peer waits.
template <typename Game>
class MatchHandle : public ProtocolHandle {
 public:
  using ProtocolHandle::ProtocolHandle;

  // Joins the room, where `tag` tells peers our protocol. On failure, sets the error text and returns false.
  // A match ends if our membership of the room is lost, so no new membership is sought (no_rejoin).
  template <typename Options>
  bool join(const char* url, const Options& options, int32_t tag) {
    const RoomHandle::Location location = RoomHandle::locate(url, options.prefix, options.default_room);
    const relan_room_options chosen{.hold_seconds = options.hold_seconds, .no_rejoin = 1, .tag = tag};
    if (location.invite) room_ = RoomHandle::join(*location.invite, chosen);
    return room_ != nullptr;
  }

  void process_events() {
    feed(*game, [] { return true; });
    if (!game->failure().empty() && room_ && !room_->failure()) handle_close();
  }

  [[nodiscard]] bool has_lost_room() const { return room_ && room_->has_ended(); }

  int explain(char* text, size_t capacity) const override {
    if ((room_ && room_->failure()) || game->failure().empty())
      return ProtocolHandle::explain(text, capacity);
    write_text(game->failure(), text, capacity);
    return failure_code();
  }
  // The relan_failure for a failure of the protocol.
  [[nodiscard]] virtual int failure_code() const { return RELAN_FAILURE_REFUSED; }

  [[nodiscard]] std::string drop_summary() const { return game->drops().summary(); }

  std::unique_ptr<Game> game;
};

// explain_failure() implements relan_*_failure(), and list_drops() relan_*_drops(). An error is always a
// relan_result, even where the other calls of Type's API have their own codes.
template <typename Type>
int explain_failure(const void* handle, char* text, size_t capacity) {
  write_text({}, text, capacity);
  return handle_call<Type, HandleObject>(handle,
                                         [&](Type& object) { return object.explain(text, capacity); });
}

template <typename Type>
int list_drops(const void* handle, char* text, size_t capacity) {
  write_text({}, text, capacity);
  return handle_call<Type, HandleObject>(
      handle, [&](Type& object) { write_text(trim(object.drop_summary()), text, capacity); });
}

}  // namespace relan::librelan
