#include "apps/reach/service/guest_service.h"

#include <deque>

#include "apps/reach/portmap/port_mapper.h"
#include "apps/reach/service/driver.h"
#include "apps/reach/service/findings.h"
#include "apps/reach/service/stream_bridge.h"
#include "apps/reach/service/worker.h"
#include "apps/reach/tunnel/guest.h"
#include "core/room/join_request.h"

namespace relan::reach {
namespace {

using Step = tunnel::Guest::Step;

std::string obstacle_at(Step step, bool has_nodes) {
  switch (step) {
    case Step::kNoDht:
    case Step::kSlowDht:
      return "relan cannot look for the host, because " +
             describe_dht_fault(has_nodes, step == Step::kSlowDht) + ".";
    case Step::kNoHost:
      return "The host is not in the DHT, so the host's relan has ended, or the host's network blocks UDP.";
    case Step::kBothSymmetric:
      return "Both of you have a symmetric NAT, and no forwarded port answers, so no path can be opened.";
    case Step::kPunching:
    case Step::kGuessing:
      return "The host is in the DHT but does not answer, so the host's relan has ended or is suspended, or "
             "a firewall is in the way.";
    case Step::kIdle: break;
  }
  return "The host's relan answers, but its relay does not. Try again.";
}

}  // namespace

// What the links' thread and the worker share.
class GuestService::Shared final : public link::Tunnel {
 public:
  explicit Shared(Options own) : options(std::move(own)) {}

  Search request() override;

  [[nodiscard]] std::optional<Route> route() const override {
    const std::lock_guard lock(mutex);
    return latest_route;
  }

  void set_rank_limit(uint64_t older_than) override {
    const std::lock_guard lock(mutex);
    rank_limit = older_than == room::kAnyRank ? std::nullopt : std::optional(older_than);
    if (worker) worker->wake();
  }

  void yield_to_datagrams() override {
    const std::lock_guard lock(mutex);
    has_datagrams = true;
  }

  void note(Event event) override {
    const std::lock_guard lock(mutex);
    if (event == Event::kDialling) return announce(1, "trying the host's addresses");
    announce(5, event == Event::kOpenedDirectly ? "connected to the host directly"
                : has_guessed                   ? "connected to the host by guessing ports"
                                                : "connected to the host through the routers");
  }

  // Prints each step once, and none after a later one. Needs the mutex.
  void announce(int step, std::string_view line) {
    if (step > std::exchange(last_step, std::max(last_step, step))) options.on_step(line);
  }

  void stop() {
    std::unique_lock lock(mutex);
    is_stopped = true;
    const auto ending = std::move(worker);
    lock.unlock();
  }

  const Options options;
  mutable std::mutex mutex;  // guards all of the following
  std::unique_ptr<Worker> worker;
  bool is_stopped = false;
  bool is_requested = false;
  bool has_datagrams = false;
  std::optional<uint64_t> rank_limit;
  Search search;
  std::optional<Route> latest_route;
  bool has_guessed = false;
  int last_step = 0;
  std::string drops;
};

class GuestService::Task final : public Worker::Task {
 public:
  // The most local connections, and the most local sockets that may use the relay's UDP port.
  static constexpr size_t kMaxConnections = 2 * quic::Connection::kMaxStreams;
  static constexpr size_t kMaxChannels = 64;
  // A tunnel that carries no link is closed after this long.
  static constexpr Duration kIdleTimeout = std::chrono::seconds(30);

  Task(Shared& shared, os::EventLoop& loop)
      : shared_(shared),
        driver_(loop, shared.options.nodes),
        guest_(driver_.setup(shared.options.secret)),
        bridge_(loop),
        listener_(StreamBridge::make_socket(AF_INET)),
        listener_watch_(loop, [this](uint32_t) { accept(); }),
        local_udp_(loop, open_local_udp()) {
    os::check(os::bind_to(listener_.get(), any_local_port()), "open a port on loopback");
    os::check(listen(os::native(listener_.get()), kMaxConnections), "open a port on loopback");
    listener_watch_.set(listener_.get(), POLLIN);
    local_tcp_ = os::SocketAddress::local_of(listener_.get()).endpoint();
  }
  ~Task() override { driver_.finish(guest_); }

  Time run(Time now) override {
    take_requests(now);
    driver_.run(guest_, {.mapped = mapper_ ? mapper_->status().udp : std::nullopt, .rank = rank_limit_},
                [this](const auto& received) { return_to_member(received.datagram); });
    local_udp_.receive(
        [&](const IpEndpoint& from, ByteView packet) { send_to_host(from.port, packet, now); });
    bridge_.run(guest_, now);
    // The driver's refresh wakes this task each second, so the mapper needs no callback.
    if (!mapper_ && guest_.wants_mapping(now)) mapper_.emplace(0, driver_.port(), [] {});
    if (bridge_.size() > 0 || guest_.session() == nullptr) last_used_ = now;
    if (now >= last_used_ + kIdleTimeout) guest_.session()->close(now);
    share(now);
    return std::min(guest_.next_deadline(), driver_.next_deadline());
  }

 private:
  static os::SocketAddress any_local_port() { return os::SocketAddress(Endpoint{kLoopback}); }

  static os::Fd open_local_udp() {
    os::Fd socket = os::udp_socket(any_local_port());
    os::check(socket.get(), "open a port on loopback");
    return socket;
  }

  void take_requests(Time now) {
    const std::lock_guard lock(shared_.mutex);
    rank_limit_ = shared_.rank_limit;
    guest_.set_rank_limit(rank_limit_);
    if (std::exchange(shared_.is_requested, false)) guest_.want(now);
    if (std::exchange(shared_.has_datagrams, false) && guest_.session() != nullptr)
      guest_.session()->yield_to_datagrams(now);
  }

  void accept() {
    os::Fd socket = os::accept_from(listener_.get());
    const tunnel::Session* session = guest_.session();
    if (socket && session != nullptr && bridge_.size() < kMaxConnections)
      return bridge_.add(std::move(socket), session->id(), std::nullopt);
    guest_.drops().add(tunnel::Drop::kNoTunnel);
  }

  // A channel is the port of a member's socket.
  void send_to_host(uint16_t channel, ByteView packet, Time now) {
    if (guest_.session() == nullptr) return guest_.drops().add(tunnel::Drop::kNoTunnel);
    if (std::ranges::count(channels_, channel) == 0) channels_.push_back(channel);
    if (channels_.size() > kMaxChannels) channels_.pop_front();
    guest_.session()->send_datagram({channel, packet}, now);
  }

  // Without the check of the channel, the host could send to any service on our loopback.
  void return_to_member(const tunnel::Session::Datagram& datagram) {
    if (std::ranges::count(channels_, datagram.channel) == 0)
      return guest_.drops().add(tunnel::Drop::kUnknownChannel);
    if (!local_udp_.send(IpEndpoint::of({kLoopback, datagram.channel}), datagram.data))
      guest_.drops().add(tunnel::Drop::kSendFailed);
  }

  void share(Time now) {
    const std::lock_guard lock(shared_.mutex);
    const Step step = guest_.step();
    if (step >= Step::kNoDht) shared_.announce(2, "looking for the host in the DHT");
    if (step >= Step::kPunching) shared_.announce(3, "found the host. Opening a path through the routers");
    if (step == Step::kGuessing)
      shared_.announce(4, "a router is a symmetric NAT, so relan is guessing ports");
    shared_.search.address = guest_.host() ? guest_.host()->tcp : std::nullopt;
    shared_.search.obstacle = obstacle_at(step, driver_.has_nodes());
    shared_.search.is_hopeless = guest_.is_hopeless(now);
    if (now >= next_summary_) {
      next_summary_ = now + Driver::kRefreshInterval;
      shared_.drops = guest_.drop_summary();
    }

    std::optional<link::Tunnel::Route>& route = shared_.latest_route;
    const tunnel::Session* session = guest_.session();
    if (session != nullptr && (!route || route->session != session->id())) {
      route = {.session = session->id(),
               .tcp = local_tcp_,
               .udp = local_udp_.address().endpoint(),
               .host = session->path().remote,
               .public_ip = guest_.contact().public_ip()};
      shared_.has_guessed = guest_.has_guessed();
    }
    if (route) route->is_alive = session != nullptr && session->is_alive(now);
  }

  Shared& shared_;
  Driver driver_;
  tunnel::Guest guest_;
  StreamBridge bridge_;
  os::Fd listener_;
  os::Watch listener_watch_;
  IpEndpoint local_tcp_;
  UdpPort local_udp_;
  std::deque<uint16_t> channels_;  // oldest first
  std::optional<portmap::PortMapper> mapper_;
  std::optional<uint64_t> rank_limit_;
  Time last_used_;
  Time next_summary_;
};

link::Tunnel::Search GuestService::Shared::request() {
  const std::lock_guard lock(mutex);
  if (!worker && !is_stopped) {
    const auto fail = [this](const std::string& error) {
      const std::lock_guard held(mutex);
      search = {.obstacle = "relan " + error + ".", .is_hopeless = true};
      latest_route.reset();
    };
    worker = std::make_unique<Worker>(
        [this](os::EventLoop& loop) { return std::make_unique<Task>(*this, loop); }, fail);
  }
  if (worker && !std::exchange(is_requested, true)) worker->wake();
  return search;
}

GuestService::GuestService(Options options) : shared_(std::make_shared<Shared>(std::move(options))) {}
GuestService::~GuestService() { shared_->stop(); }

std::shared_ptr<link::Tunnel> GuestService::tunnel() const { return shared_; }

std::string GuestService::drop_summary() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->drops;
}

}  // namespace relan::reach
