// Finds the relay of a room on our own LAN, by broadcast. The invite names only the first host's address, and
// a LAN may have no way to the DHT.
#pragma once

#include "apps/reach/service/udp_port.h"
#include "apps/reach/tunnel/lan_message.h"
#include "core/bytes/rate_limit.h"

namespace relan::reach {

// The member's side. Has no socket until the first poll().
class LanSearch : NonCopyable {
 public:
  // The interval between queries doubles from the first to the last of these.
  static constexpr Duration kFirstInterval = std::chrono::milliseconds(100);
  static constexpr Duration kLastInterval = std::chrono::seconds(1);
  // An answer is forgotten after this time.
  static constexpr Duration kAnswerLifetime = 3 * kLastInterval;
  static constexpr size_t kMaxAdapters = 16;

  explicit LanSearch(const room::RoomSecret& secret);

  // As in link::Tunnel.
  void set_rank_limit(uint64_t older_than) { query_.rank = older_than; }
  // Sends a query if one is due, and returns the address of the oldest relay that has answered.
  std::optional<IpEndpoint> poll(Time now);
  // Blocks until a relay answers, or for `limit`.
  std::optional<IpEndpoint> wait(Duration limit);

 private:
  struct Found {
    IpEndpoint address;
    uint64_t rank = 0;
    Time time;
  };

  void send_queries();
  void receive(int socket, Time now);

  room::RoomSecret secret_;
  tunnel::LanMessage query_;
  std::vector<os::Fd> sockets_;  // one for each adapter, because a broadcast leaves by only one
  Duration interval_ = kFirstInterval;
  Time next_query_;
  std::optional<Found> found_;
};

// The relay's side. Answers only holders of a room's secret. If the port cannot be bound, answers nobody.
class LanResponder : NonCopyable {
 public:
  // Queries can be replayed, so at most 50 a second are answered.
  static constexpr Duration kAnswerCost = std::chrono::milliseconds(20);

  LanResponder(os::EventLoop& loop, uint64_t rank, uint16_t relay_port);

  // Call after each wait of the loop.
  void run(const std::vector<room::RoomSecret>& rooms, Time now);
  // Queries for other rooms, and those above the rate.
  [[nodiscard]] uint64_t unanswered() const { return unanswered_; }

 private:
  std::optional<UdpPort> socket_;
  uint64_t rank_;
  uint16_t relay_port_;
  RateLimit answers_;
  uint64_t unanswered_ = 0;
};

}  // namespace relan::reach
