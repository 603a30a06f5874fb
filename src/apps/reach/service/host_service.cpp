#include "apps/reach/service/host_service.h"

#include "apps/reach/service/driver.h"
#include "apps/reach/service/stream_bridge.h"
#include "apps/reach/tunnel/host.h"

namespace relan::reach {

class HostService::Task final : public Worker::Task {
 public:
  // Each channel of a session gets a socket. A member renews its use of the relay's UDP port every 15 s.
  static constexpr ptrdiff_t kMaxChannelsPerSession = 40;
  static constexpr ptrdiff_t kMaxChannelsPerAddress = 4 * kPlayersPerAddress;
  static constexpr size_t kMaxChannels = 512;
  static constexpr Duration kChannelTimeout = std::chrono::minutes(1);
  static constexpr Duration kReviewInterval = std::chrono::milliseconds(250);
  // The findings are not reported while they have been worse for less than this time, as after a new address.
  static constexpr Duration kSettlingTime = std::chrono::seconds(30);

  Task(HostService& service, const room::RoomSecret& secret, os::EventLoop& loop)
      : service_(service),
        options_(service.options_),
        room_(secret.room_name()),
        loop_(loop),
        driver_(loop, options_.nodes),
        host_(driver_.setup(secret), loop.now()),
        bridge_(loop) {}
  ~Task() override {
    driver_.finish(host_);
    const std::lock_guard lock(service_.mutex_);
    service_.has_rival_.erase(room_);
  }

  Time run(Time now) override {
    if (now >= next_review_) review(now);
    driver_.run(host_, {.tcp = public_tcp_, .rank = options_.rank},
                [&](const auto& received) { send_to_relay(received, now); });
    for (auto& entry : channels_) return_to_guest(entry.first, entry.second.socket, now);
    for (tunnel::Session& session : host_.sessions()) {
      while (const auto stream = session.streams().accept()) connect_to_relay(session, *stream);
    }
    bridge_.run(host_, now);
    return std::min({host_.next_deadline(), driver_.next_deadline(), next_review_});
  }

 private:
  using ChannelId = std::pair<tunnel::SessionId, uint16_t>;

  struct Channel {
    Channel(os::EventLoop& loop, os::Fd made, const ShareKey& guest)
        : socket(loop, std::move(made)), address(guest) {}

    UdpPort socket;
    ShareKey address;
    Time last_used;
  };

  // Comes before connect(), because the relay's thread may accept the connection at once.
  std::shared_ptr<const GuestSocket> bind_for_guest(int socket, const IpEndpoint& guest) {
    os::SocketAddress own = options_.tcp;
    own.set_port(0);
    if (os::bind_to(socket, own) != 0) return nullptr;
    auto entry = std::make_shared<const GuestSocket>(
        GuestSocket{os::SocketAddress::local_of(socket).endpoint(), guest});
    const std::lock_guard lock(service_.mutex_);
    service_.guest_sockets_[entry->local.port] = entry;
    return entry;
  }

  void connect_to_relay(tunnel::Session& session, quic::StreamId stream) {
    os::Fd socket = StreamBridge::make_socket(options_.tcp.family());
    auto guest = socket ? bind_for_guest(socket.get(), session.path().remote) : nullptr;
    if (guest && (os::connect_to(socket.get(), options_.tcp) == 0 || os::last_error() == os::kConnecting))
      return bridge_.add(std::move(socket), session.id(), stream, std::move(guest));
    host_.drops().add(tunnel::Drop::kSendFailed);
    session.streams().close(stream);
  }

  void send_to_relay(const tunnel::End::Received& received, Time now) {
    const ChannelId id(received.session, received.datagram.channel);
    auto channel = channels_.find(id);
    if (channel == channels_.end()) {
      os::SocketAddress own = options_.udp;
      own.set_port(0);
      const ShareKey address = share_key(host_.find(received.session)->path().remote);
      os::Fd socket = has_space_for_channel(received.session, address) ? os::udp_socket(own) : os::Fd();
      if (!socket) return host_.drops().add(tunnel::Drop::kTooManyChannels);
      channel = channels_.try_emplace(id, loop_, std::move(socket), address).first;
    }
    channel->second.last_used = now;
    if (!channel->second.socket.send(options_.udp.endpoint(), received.datagram.data))
      host_.drops().add(tunnel::Drop::kSendFailed);
  }

  [[nodiscard]] bool has_space_for_channel(tunnel::SessionId session, const ShareKey& address) const {
    const auto is_own = [&](const auto& entry) { return address && entry.second.address == address; };
    return channels_.size() < kMaxChannels &&
           std::ranges::count_if(channels_, is_own) < kMaxChannelsPerAddress &&
           std::distance(channels_.lower_bound({session, 0}), channels_.upper_bound({session, UINT16_MAX})) <
               kMaxChannelsPerSession;
  }

  void return_to_guest(const ChannelId& id, UdpPort& socket, Time now) {
    socket.receive([&](const IpEndpoint& from, ByteView packet) {
      tunnel::Session* session = host_.find(id.first);
      if (session == nullptr || from != options_.udp.endpoint())
        return host_.drops().add(tunnel::Drop::kNoTunnel);
      session->send_datagram({id.second, packet}, now);
    });
  }

  void review(Time now) {
    next_review_ = now + kReviewInterval;
    std::erase_if(channels_, [&](const auto& entry) {
      return now >= entry.second.last_used + kChannelTimeout || host_.find(entry.first.first) == nullptr;
    });
    Findings findings{service_.mapping(), host_.contact(), host_.dht_status(), driver_.has_nodes()};
    const auto address = findings.contact.public_ip();
    // The monotonic clock stops while the computer sleeps, but the router's lease runs on.
    const auto wall_time = std::chrono::system_clock::now();
    const bool has_slept = wall_time > std::exchange(wall_time_, wall_time) + std::chrono::minutes(1);
    if (service_.mapper_ && (has_slept || (address && address_ && address->ip != address_->ip)))
      service_.mapper_->recheck();
    address_ = address;
    public_tcp_ = findings.is_mapped() ? findings.mapping.tcp : IpEndpoint{.port = options_.tcp.port()};
    if (!address) findings.contact = driver_.local_contact();
    if (has_settled(findings, now)) options_.on_findings(findings);
    const std::lock_guard lock(service_.mutex_);
    service_.drops_ = host_.drop_summary();
    service_.has_rival_[room_] = host_.has_rival(now);
    std::erase_if(service_.guest_sockets_, [](const auto& entry) { return entry.second.expired(); });
  }

  bool has_settled(const Findings& findings, Time now) {
    const bool is_complete =
        findings.mapping.state != portmap::Status::State::kAsking && findings.is_in_dht();
    const bool is_as_good = is_complete && (findings.is_mapped() || !was_mapped_);
    if (is_as_good || now >= settles_at_) was_mapped_ = findings.is_mapped();
    if (is_as_good) settles_at_ = now + kSettlingTime;
    return is_as_good || now >= settles_at_ ||
           (findings.is_mapped() && !options_.waits_for_dht && now >= started_ + Findings::kMappedPatience);
  }

  HostService& service_;
  const Options& options_;
  std::string room_;
  os::EventLoop& loop_;
  Driver driver_;
  tunnel::Host host_;
  StreamBridge bridge_;
  std::map<ChannelId, Channel> channels_;

  Time next_review_;
  std::chrono::system_clock::time_point wall_time_ = std::chrono::system_clock::now();  // of the last review
  std::optional<IpEndpoint> address_;  // our public one, at the last review
  std::optional<IpEndpoint> public_tcp_;
  Time started_ = loop_.now();
  Time settles_at_ = started_ + Findings::kPatience;
  bool was_mapped_ = false;
};

HostService::HostService(Options options) : options_(std::move(options)) {
  if (!options_.asks_router) return;
  mapper_.emplace(options_.tcp.port(), options_.udp.port(), [this] {
    const std::lock_guard lock(mutex_);
    ++mapping_changes_;
    mapping_changed_.notify_all();
  });
}

std::optional<IpEndpoint> HostService::wait_for_mapping() {
  if (mapping().state == portmap::Status::State::kAsking) {
    std::unique_lock lock(mutex_);
    mapping_changed_.wait_for(lock, kMappingTimeout, [this] { return mapping_changes_ > 0; });
  }
  return mapping().tcp;
}

std::unique_ptr<Worker> HostService::serve(const room::RoomSecret& secret) {
  return std::make_unique<Worker>(
      [this, secret](os::EventLoop& loop) { return std::make_unique<Task>(*this, secret, loop); },
      options_.on_failure);
}

bool HostService::has_rival(const room::RoomSecret& secret) const {
  const std::string room = secret.room_name();
  const std::lock_guard lock(mutex_);
  const auto found = has_rival_.find(room);
  return found != has_rival_.end() && found->second;
}

std::string HostService::drop_summary() const {
  const std::lock_guard lock(mutex_);
  return drops_;
}

std::optional<IpEndpoint> HostService::guest_behind(const IpEndpoint& peer) const {
  const std::lock_guard lock(mutex_);
  const auto found = guest_sockets_.find(peer.port);
  const auto entry = found != guest_sockets_.end() ? found->second.lock() : nullptr;
  return entry && entry->local == peer ? std::optional(entry->guest) : std::nullopt;
}

portmap::Status HostService::mapping() const {
  return mapper_ ? mapper_->status() : portmap::Status{portmap::Status::State::kNoRouter};
}

}  // namespace relan::reach
