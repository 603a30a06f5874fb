#pragma once

#include "core/lan/lan_node.h"
#include "core/winsock/drops.h"
#include "core/winsock/network.h"

namespace relan::winsock {

// A WinSock network whose only adapter is a LanNode. Loopback works whether or not the node is in a room.
//
// Call run() before using the network or its ports, to set the time, and flush() afterwards to send.
class RoomNetwork final : public Network {
 public:
  using NoticeHandler = std::function<void(const lan::Notice&)>;

  // A socket holds this much of datagrams unread, or SO_RCVBUF up to eight times as much.
  static constexpr size_t kLeastReceiveBuffer = 1 * kMiB;
  // After the first join has failed, for a reason that may pass.
  static constexpr Duration kRetryInterval = std::chrono::seconds(5);

  RoomNetwork(std::string name, bool netdrop, Drops& drops, NoticeHandler notice_handler)
      : on_notice(std::move(notice_handler)), name_(std::move(name)), netdrop_(netdrop), drops_(drops) {}
  ~RoomNetwork() override;

  // The Windows launcher sets these before join().
  uint16_t hold_seconds = link::ConnectionOptions().hold_seconds;
  NoticeHandler on_notice;
  std::function<link::Dialer(link::Dialer)> wrap_dialer;
  // Called at the end of each run() after the first successful join. The node is then never replaced.
  std::function<void(lan::LanNode&, Time)> on_run;

  void join(link::Dialer dialer, link::Url url, Time now);
  // Whether the game can start: the node is ready, or there is no point in waiting for that.
  [[nodiscard]] bool has_settled() const { return !node_ || has_failed_before_ || node_->is_ready(); }
  // Delivers what is queued, then leaves the room.
  void leave();
  [[nodiscard]] bool has_left() const { return !node_ || node_->has_ended(); }
  // Null before join().
  lan::LanNode* node() { return node_.get(); }
  [[nodiscard]] bool has_failed_before() const { return has_failed_before_; }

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
  std::string host_name() override { return node_ ? node_->stack().directory().name() : name_; }
  std::optional<Ipv4> find(std::string_view name) override;
  std::optional<std::string> name_of(Ipv4 address) override;

 private:
  class RoomPort;

  // The node: room_network.cpp
  void handle_event(const lan::Event& event);
  void handle_membership(lan::MembershipChanged change);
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
  Time now_;

  lan::LanNode::Options node_options_;
  std::unique_ptr<lan::LanNode> node_;  // replaced only before its first join, when no channel uses the node
  std::vector<Adapter> adapters_;       // empty until the first join
  std::optional<link::Failure> last_failure_;  // of an earlier node; cleared by a successful join
  bool has_failed_before_ = false;
  Time retry_at_ = kNever;

  std::vector<RoomPort*> ports_;  // in the order of binding
  uint16_t next_port_ = 0;
};

}  // namespace relan::winsock
