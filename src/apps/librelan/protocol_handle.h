#pragma once

#include "apps/librelan/call.h"
#include "apps/librelan/event.h"
#include "apps/librelan/room_handle.h"
#include "core/sim/random.h"

namespace relan::librelan {

// A handle's protocol, on a seat of its own. The seat keeps the link alive, and the protocol hears of the
// room during the port's calls.
class ProtocolHandle : public Object, public transport::PeerSender {
 public:
  using Object::Object;

  bool send(room::Class message_class, room::Index to, ByteView payload) override {
    return seat_ && seat_->send(to, message_class, payload, now()) == RELAN_OK;
  }
  [[nodiscard]] size_t backlog() const override { return seat_ ? seat_->unsent() : 0; }
  [[nodiscard]] Time now() const override { return runtime().link_time(); }
  uint32_t random() override {
    return static_cast<uint32_t>(sim::Random(seat_->entropy() + (++draws_ << 48)).next() >> 32);
  }

  void handle_close() override {
    if (seat_) std::exchange(seat_, nullptr)->handle_close();
  }

  virtual int explain(char* text, size_t capacity) const {
    return seat_ ? report(seat_->failure(), seat_->url(), text, capacity)
                 : report(std::nullopt, {}, text, capacity);
  }

 protected:
  template <typename Test>
  void feed(transport::PeerListener& tenant, Test has_room) {
    while (seat_ && seat_->has_event() && has_room()) seat_->feed(tenant);
    tenant.handle_timeout();
  }

  std::shared_ptr<RoomHandle> seat_;

 private:
  uint64_t draws_ = 0;
};

// Runs `body` on what the handle stands for, once that has caught up with its room.
template <typename Type, typename Value, typename Body>
Value lodger_call(const void* handle, Value stale, Value exhausted, Body body) {
  return call(exhausted, [&]() -> Value {
    runtime().refresh();
    const auto lodger = runtime().handles().find<Type>(id_of(handle));
    if (!lodger) {
      fail_handle(Type::kName);
      return stale;
    }
    lodger->catch_up();
    return body(*lodger);
  });
}

template <typename Type>
int explain_lodger(const void* handle, char* text, size_t capacity) {
  write_text({}, text, capacity);
  return lodger_call<Type, int>(handle, RELAN_INVALID, RELAN_NO_MEMORY,
                                [&](Type& lodger) { return lodger.explain(text, capacity); });
}

template <typename Type>
int list_drops(const void* handle, char* text, size_t capacity) {
  write_text({}, text, capacity);
  return lodger_call<Type, int>(handle, RELAN_INVALID, RELAN_NO_MEMORY, [&](Type& lodger) {
    write_text(trim(lodger.drop_summary()), text, capacity);
    return RELAN_OK;
  });
}

}  // namespace relan::librelan
