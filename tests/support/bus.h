#pragma once

#include <deque>
#include <memory>

#include "core/transport/peer_listener.h"
#include "support/random.h"

namespace relan::test {

// A room cut down to its promise, one order for everyone, and so quick enough for many thousands of
// schedules. Each member has a queue to the relay and one from it, and the test decides when each moves.
class Bus {
  struct News {
    enum class Kind : uint8_t { kData, kJoined, kLeft };

    Kind kind;
    room::Index peer;
    Bytes payload;  // or the tag of one who joined
  };

 public:
  class Seat final : public transport::PeerSender {
   public:
    Seat(Bus& bus, room::Index given) : index(given), bus_(bus) {}

    bool send(room::Class message_class, room::Index to, ByteView payload) override;
    [[nodiscard]] size_t backlog() const override { return claimed_backlog; }
    [[nodiscard]] Time now() const override { return bus_.now; }
    uint32_t random() override { return static_cast<uint32_t>(bus_.random.next()); }

    // Each moves up to `count` messages, and gives whether there was any.
    bool push(size_t count = SIZE_MAX);
    bool pull(size_t count = SIZE_MAX);

    const room::Index index;
    transport::PeerListener* tenant = nullptr;
    std::vector<Bytes> heard;  // if it has no tenant
    size_t claimed_backlog = 0;

   private:
    friend class Bus;

    Bus& bus_;
    std::deque<News> up_;
    std::deque<News> down_;
  };

  // A stock relay has no unicast and no tags.
  explicit Bus(uint64_t seed = 1, bool stock = false) : random(seed), stock_(stock) {}

  // It takes the lowest free index. Then call arrive().
  Seat& add(uint8_t tag = 0);
  void arrive(Seat& seat, transport::PeerListener& tenant);
  // What it has not pushed is lost.
  void remove(Seat& seat);
  // Until nothing moves.
  void settle();

  Random random;
  Time now{std::chrono::hours(1)};

 private:
  void spread(room::Index to, const News& news);

  bool stock_;
  std::vector<std::unique_ptr<Seat>> seats_;  // by index
  std::vector<uint8_t> tags_;
};

}  // namespace relan::test
