#pragma once

#include <functional>
#include <list>

#include "core/ipx/packet.h"
#include "core/lan/lan_stack.h"
#include "core/transport/room_connection.h"

namespace relan::ipx {

enum class Drop : uint8_t {
  kMalformed,
  kUnregistered,
  kTooManyClients,
  kNoSuchNode,
  kNoClient,
  kTooLarge,
  kCount
};

constexpr std::string_view name(Drop drop) {
  constexpr std::array<std::string_view, static_cast<size_t>(Drop::kCount)> kNames{
      "malformed_packet", "unregistered", "too_many_clients", "no_such_node", "no_client", "too_large"};
  return kNames[static_cast<size_t>(drop)];
}

// DOSBox's IPX server, whose clients each have a seat in a room. It keeps one seat from the start, since
// DOSBox waits only 1.5 s for its address.
//
// Call run() after each wait, and after anything else.
class Gateway {
 public:
  struct Options {
    link::Url url;
    std::string name;  // valid: see lan::is_valid_name()
    uint16_t hold_seconds = link::ConnectionOptions().hold_seconds;
    link::Dialer dialer;
    std::function<void(Endpoint client, ByteView datagram)> send;
    std::function<void(const std::string& line)> notify;
    std::function<void(const lan::MemberChanged&)> on_member;
    std::function<void(const link::Failure&)> on_failure;
  };

  static constexpr size_t kMaxClients = 32;
  // DOSBox neither says goodbye nor keeps talking. On this machine its port is always found closed, so this
  // is for the others.
  static constexpr Duration kMaxSilence = std::chrono::hours(1);
  // While it waits for its address or for the answers to a ping, DOSBox takes any packet for one.
  static constexpr Duration kAnswerWait = std::chrono::seconds(2);

  Gateway(Options options, Time now);

  void handle_datagram(Endpoint client, ByteView datagram, Time now);
  // Its port has been found closed.
  void remove(Endpoint client, Time now);
  void leave(Time now);
  void run(Time now);
  [[nodiscard]] Time next_deadline() const;

  // Those that wait for nothing, and so can be probed.
  [[nodiscard]] std::vector<Endpoint> quiet_clients(Time now) const;
  // Whether it has ever had a seat.
  [[nodiscard]] bool has_joined() const { return has_joined_; }
  // It has no seat, and asks for none.
  [[nodiscard]] bool is_idle() const { return seats_.empty(); }
  [[nodiscard]] const Counters<Drop>& drops() const { return drops_; }

 private:
  struct Seat {
    Seat(const Options& options, Time now);

    [[nodiscard]] Time expiry() const {
      return client && !client->address.is_loopback() ? heard + kMaxSilence : kNever;
    }

    link::RoomConnection membership;
    lan::LanStack station;
    std::optional<Endpoint> client;
    uint64_t node = 0;  // that the client was told, or zero while it waits
    Time heard;
    bool leaving = false;
  };

  Seat* find(std::optional<Endpoint> client);
  void enrol(Endpoint client, Time now);
  void answer(Seat& seat);
  void run(Seat& seat, Time now);
  void take_events(Seat& seat, Time now);

  Options options_;
  std::list<Seat> seats_;
  bool has_joined_ = false;
  Counters<Drop> drops_;
};

}  // namespace relan::ipx
