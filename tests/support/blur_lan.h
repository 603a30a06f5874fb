#pragma once

#include <list>
#include <map>
#include <memory>

#include "games/blur/protocol/peer.h"
#include "support/bytes.h"
#include "support/random.h"

namespace relan::test {

// Machines with Blur's two sockets, on a fake clock and a seeded network that reorders and duplicates.
class BlurLan {
 public:
  struct Datagram {
    Endpoint from;
    Endpoint to;
    Bytes data;
    Duration delay;
  };

  struct Box {
    template <typename Kind>
    Kind& as() {
      return static_cast<Kind&>(*agent);
    }

    Ipv4 address;  // that it really has
    blur::Machine machine;
    std::unique_ptr<blur::Agent> agent;  // none once it is killed
    std::string log;
  };

  explicit BlurLan(uint64_t seed = 1) : random(seed) {}

  // The first is 10.0.0.1.
  Box& add();
  Box& host(const blur::Stage& stage);
  // It is given what a search would find.
  Box& join(const blur::Reply& game);
  // What `box` answers to a search that needs no place.
  std::optional<blur::Reply> reply_of(Box& box);
  void inject(Datagram datagram);
  void run_for(Duration duration);

  Random random;
  Time now = Time(std::chrono::hours(1));
  std::list<Box> boxes;
  size_t loss_percent = 0;
  // It sees each datagram that is sent, and may change it. False drops it.
  std::function<bool(Datagram&)> filter;

 private:
  void deliver(const Datagram& datagram);

  std::multimap<Time, Datagram> flying_;
  std::optional<Bytes>* overheard_ = nullptr;
};

}  // namespace relan::test
