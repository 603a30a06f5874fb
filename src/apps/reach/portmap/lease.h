// What the three protocols have in common: the ports to map, the result of asking, and when to ask again.
#pragma once

#include <algorithm>

#include "apps/reach/portmap/port_mapper.h"
#include "core/bytes/time.h"

namespace relan::portmap {

using State = Status::State;

inline constexpr std::chrono::seconds kLease = std::chrono::minutes(20);

enum class Protocol : uint8_t { kTcp = 6, kUdp = 17 };

struct Port {
  Protocol protocol = Protocol::kTcp;
  uint16_t number = 0;

  friend bool operator==(const Port&, const Port&) = default;
};

inline bool is_public(Ipv4 address) { return IpEndpoint::of({address}).is_public(); }

// The result of one attempt. Either every port is mapped, or none is.
struct Outcome {
  Status status{State::kNoAnswer};
  Duration lease = kLease;  // the shortest that the router granted

  void add(Protocol protocol, Endpoint external) {
    (protocol == Protocol::kTcp ? status.tcp : status.udp) = IpEndpoint::of(external);
  }

  // Whether asking by another protocol would be pointless.
  [[nodiscard]] bool is_final() const {
    return status.state == State::kMapped || status.state == State::kBehindAnotherNat;
  }
};

class Schedule {
 public:
  // Returns the time until the next attempt: half the lease, or a delay that doubles with each failure.
  Duration delay_after(const Outcome& outcome) {
    if (outcome.status.state == State::kMapped) {
      retry_ = {};
      return std::clamp<Duration>(outcome.lease / 2, kShortest, kLease / 2);
    }
    retry_ = std::clamp(retry_ * 2, kShortest, kLongestRetry);
    return retry_;
  }

 private:
  static constexpr Duration kShortest = std::chrono::seconds(2);
  static constexpr Duration kLongestRetry = std::chrono::minutes(5);

  Duration retry_{};
};

}  // namespace relan::portmap
