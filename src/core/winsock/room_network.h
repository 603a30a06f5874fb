#pragma once

#include "core/lan/ip_layer.h"
#include "core/lan/lan_node.h"
#include "core/winsock/backend.h"
#include "core/winsock/drops.h"

namespace relan::winsock {

// A SocketBackend whose only adapter is a room's LAN. Loopback works whether or not we are in the room.
// The "node" is the LanNode that joins the room and carries our traffic.
//
// In each turn of the event loop, call run() to set the time, then use the endpoints, then flush() to send.
class RoomNetwork final : public SocketBackend {
 public:
  using NoticeHandler = std::function<void(const lan::Notice&)>;

  // A socket queues this many bytes of datagrams. SO_RCVBUF can raise the limit to at most 8 MiB.
  static constexpr size_t kMinReceiveBuffer = 1 * kMiB;
  // Delay before retrying a first join that failed for a transient reason.
  static constexpr Duration kRetryInterval = std::chrono::seconds(5);

  RoomNetwork(std::string name, bool netdrop, Drops& drops, NoticeHandler notice_handler)
      : on_notice(std::move(notice_handler)), name_(std::move(name)), netdrop_(netdrop), drops_(drops) {}
  ~RoomNetwork() override;

  // The Windows launcher sets these before join().
  uint16_t hold_seconds = transport::ConnectionOptions().hold_seconds;  // before the relay drops us
  std::string profile;                                                  // as in LanNode::Options
  uint16_t features = 0;                                                // likewise
  NoticeHandler on_notice;
  std::function<link::Network(link::Network)> wrap_network;  // changes how the node reaches the room
  lan::LanNode::MakeTransport make_transport;
  // Called at the end of each run() after the first successful join. The node is then never replaced.
  std::function<void(lan::LanNode&, Time)> on_run;

  void join(link::Network network, link::Invite invite, Time now);
  // Returns whether the game can start: the node is ready, absent, or has failed once.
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

  // Returns why the node is not in the room, or why the link is down.
  [[nodiscard]] std::optional<link::Failure> failure() const;
  [[nodiscard]] std::string drop_summary() const;

  [[nodiscard]] bool carries(Protocol /*protocol*/) const override { return true; }
  Result<std::unique_ptr<BoundEndpoint>> bind(Protocol protocol, Endpoint local,
                                              const EndpointOptions& options) override;
  Result<Ipv4> source_for(Ipv4 to) override;
  const std::vector<AdapterInfo>& adapters() override { return adapters_; }
  std::string host_name() override { return node_ ? node_->stack().directory().name() : name_; }
  std::optional<Ipv4> find(std::string_view name) override;
  std::optional<std::string> name_of(Ipv4 address) override;

 private:
  class RoomEndpoint;

  // What a packet has besides the fields of lan::Datagram.
  struct PacketDetails {
    uint8_t ipx_type = 0;
    uint8_t ttl = 128;
    lan::Ipv6 group{};  // of an IPv6 multicast, whose lan::Datagram is for the subnet's broadcast address
  };

  // The node: room_network.cpp
  void make_node(Time now);
  void handle_event(const lan::Event& event);
  void handle_datagram(Protocol protocol, const lan::Datagram& datagram, const PacketDetails& details);
  void handle_ip_packet(const lan::IpPacket& packet);
  void handle_membership(lan::MembershipChanged change);
  // Returns the local address: loopback before the first join, and our last address once out of the room.
  [[nodiscard]] Ipv4 address() const { return adapters_.empty() ? kLoopback : adapters_.front().address; }
  [[nodiscard]] bool is_local(Ipv4 to) const { return to.is_loopback() || to == address(); }

  // Endpoints: room_endpoints.cpp
  int send(const RoomEndpoint& from, Endpoint to, ByteView data, const PacketDetails& details);
  void deliver(Protocol protocol, const lan::Datagram& datagram, const PacketDetails& details);
  Result<std::unique_ptr<ByteStream>> connect(const RoomEndpoint& from, Endpoint to);
  void handle_incoming(lan::StreamId id);
  [[nodiscard]] RoomEndpoint* endpoint_for(Protocol protocol, Endpoint to) const;
  // Returns null and counts a drop if there is no listener or its backlog is full.
  RoomEndpoint* listener_for(Protocol protocol, Endpoint to);
  [[nodiscard]] uint16_t free_port(Protocol protocol);

  std::string name_;
  bool netdrop_;  // drop incoming unicast datagrams, to test a game's fallback to TCP
  Drops& drops_;
  Time now_;

  lan::LanNode::Options node_options_;
  std::unique_ptr<lan::LanNode> node_;  // replaced only before its first join, when no stream uses the node
  std::optional<lan::IpLayer> ip_;      // of node_
  std::vector<AdapterInfo> adapters_;   // empty until the first join
  std::optional<link::Failure> last_failure_;  // of an earlier node; cleared by a successful join
  bool has_failed_before_ = false;
  Time retry_at_ = kNever;

  std::vector<RoomEndpoint*> endpoints_;  // in the order of binding
  uint16_t next_port_ = 0;
};

}  // namespace relan::winsock
