#pragma once

#include "core/lan/lan_stack.h"
#include "core/transport/room_connection.h"
#include "core/winsock/drops.h"
#include "core/winsock/network.h"

namespace relan::winsock {

// A machine whose one adapter is a seat in a room. Loopback works with or without that seat.
//
// Call run() before using it or its ports, which gives them the time, and again afterwards to send.
class RoomNetwork final : public Network {
 public:
  // Takes sentences for the player.
  using Notify = std::function<void(const std::string&)>;

  // A socket holds this much of datagrams unread, or SO_RCVBUF up to eight times as much.
  static constexpr size_t kLeastReceiveBuffer = 1 * kMiB;
  // After the first join has failed, for a reason that may pass.
  static constexpr Duration kRetryInterval = std::chrono::seconds(5);

  RoomNetwork(std::string name, bool netdrop, Drops& drops, Notify notify);
  ~RoomNetwork() override;

  // Set these before joining.
  uint16_t hold_seconds = link::ConnectionOptions().hold_seconds;
  std::function<void(const lan::MemberChanged&)> on_member;
  std::function<void(bool away)> on_link;
  std::function<link::Dialer(link::Dialer)> wrap_dialer;
  // At the end of each run(), once there has been a seat. The first two are then the same for good.
  std::function<void(link::RoomConnection&, lan::LanStack&, Time)> on_run;

  void join(link::Dialer dialer, link::Url url, Time now);
  // Whether the members are known by name, or there is no point in waiting for that.
  [[nodiscard]] bool has_settled() const;
  // Sends what is queued, and frees the seat.
  void leave();
  [[nodiscard]] bool has_left() const {
    return !seat_ || seat_->membership.state() == link::RoomConnection::State::kEnded;
  }

  void run(Time now);
  void flush();
  [[nodiscard]] Time next_deadline() const;

  // Why we are not in the room, or the link is down.
  [[nodiscard]] std::optional<link::Failure> failure() const;
  [[nodiscard]] std::string drop_summary() const;

  [[nodiscard]] bool carries(Protocol /*protocol*/) const override { return true; }
  Result<std::unique_ptr<Port>> bind(Protocol protocol, Endpoint local, const PortOptions& options) override;
  Result<Ipv4> source_for(Ipv4 to) override;
  const std::vector<Adapter>& adapters() override { return adapters_; }
  std::string host_name() override { return seat_ ? seat_->station.directory().name() : name_; }
  std::optional<Ipv4> find(std::string_view name) override;
  std::optional<std::string> name_of(Ipv4 address) override;

 private:
  class RoomPort;

  struct Seat {
    Seat(const link::Dialer& dialer, const link::Url& url, std::string name, uint16_t hold, Time now);

    link::RoomConnection membership;
    lan::LanStack station;
    Time dialled;
  };

  // The seat: room_network.cpp
  void handle_room_event(const room::Event& event);
  void handle_room_entered();
  void handle_end();
  void check_settled();
  void take_station_events();
  // Ours in the room. It outlasts the seat, and is loopback's until there has been one.
  [[nodiscard]] Ipv4 address() const { return adapters_.empty() ? kLoopback : adapters_.front().address; }
  [[nodiscard]] bool is_ours(Ipv4 to) const { return to.is_loopback() || to == address(); }

  // Ports: room_ports.cpp
  int send(const RoomPort& from, Endpoint to, ByteView data, uint8_t ipx_type);
  void deliver(Protocol protocol, const lan::Datagram& datagram, uint8_t ipx_type);
  Result<std::unique_ptr<Channel>> connect(const RoomPort& from, Endpoint to);
  void handle_incoming(lan::StreamId id);
  [[nodiscard]] RoomPort* port_for(Protocol protocol, Endpoint to) const;
  // Null, and a drop counted, unless one listens and has room.
  RoomPort* listener_for(Protocol protocol, Endpoint to);
  [[nodiscard]] uint16_t free_port(Protocol protocol);

  std::string name_;
  bool netdrop_;
  Drops& drops_;
  Notify notify_;
  Time now_;

  link::Dialer dialer_;
  link::Url url_;
  std::unique_ptr<Seat> seat_;  // replaced only while it has never been seated, so while no channel uses it
  std::vector<Adapter> adapters_;
  std::optional<link::Failure> end_;  // of the last membership, which has been told
  bool ended_ = false;
  Time retry_at_ = kNever;
  Time hellos_due_;
  bool settled_ = false;

  std::vector<RoomPort*> ports_;  // in the order of binding
  uint16_t next_port_ = 0;
};

}  // namespace relan::winsock
