#pragma once

#include <deque>
#include <memory>

#include "core/transport/peer_listener.h"
#include "support/random.h"

namespace relan::test {

// A minimal model of a room that keeps only its total order, fast enough for thousands of schedules. Each
// member has a queue to the relay and a queue from the relay, and the test decides when each advances.
class Bus {
  struct Delivery {
    enum class Kind : uint8_t { kData, kJoined, kLeft };

    Kind kind;
    room::Index peer;
    Bytes payload;  // for kJoined, the new member's tag
  };

 public:
  class Member final : public transport::PeerSender {
   public:
    Member(Bus& bus, room::Index given) : index(given), bus_(bus) {}

    bool send(room::Class message_class, room::Index to, ByteView payload) override;
    [[nodiscard]] size_t backlog() const override { return claimed_backlog; }
    [[nodiscard]] Time now() const override { return bus_.now; }
    uint32_t random() override { return static_cast<uint32_t>(bus_.random.next()); }

    // Each moves up to `count` messages, to or from the relay, and returns whether any were queued.
    bool push(size_t count = SIZE_MAX);
    bool pull(size_t count = SIZE_MAX);

    const room::Index index;
    transport::PeerListener* listener = nullptr;
    std::vector<Bytes> received;  // payloads received while there is no listener
    size_t claimed_backlog = 0;

   private:
    friend class Bus;

    Bus& bus_;
    std::deque<Delivery> up_;
    std::deque<Delivery> down_;
  };

  // A stock (gasm) relay has no unicast and no tags.
  explicit Bus(uint64_t seed = 1, bool stock = false) : random(seed), stock_(stock) {}

  // Adds a member at the lowest free index. Call attach() next.
  Member& add(uint8_t tag = 0);
  void attach(Member& member, transport::PeerListener& listener);
  // Discards the messages that the member has not pushed.
  void remove(Member& member);
  // Moves messages until all queues are empty.
  void settle();

  Random random;
  Time now{std::chrono::hours(1)};

 private:
  void route(room::Index to, const Delivery& delivery);

  bool stock_;
  std::vector<std::unique_ptr<Member>> members_;  // by index
  std::vector<uint8_t> tags_;
};

}  // namespace relan::test
