#include "apps/relay/server/server.h"

#include <thread>

#include "apps/relay/server/policy.h"
#include "apps/relay/server/service.h"
#include "platform/os/task_queue.h"

namespace relan::server {
namespace {

// Polling interval during shutdown, because no event signals that a shard has closed its last connection.
constexpr Duration kIdleCheck = std::chrono::milliseconds(10);
// How many free TCP ports to try, to find one whose number is also free for UDP.
constexpr int kMaxPortAttempts = 32;
// An address's share of the main thread's time, for each percent of its share of the other limits.
constexpr size_t kTimePerSharePercent = 4;

}  // namespace

// Runs a shard on its own thread. Other threads only post tasks to it, at most about one per client.
class Server::ShardThread : NonCopyable {
 public:
  explicit ShardThread(SharedState& shared) : shard_(loop_, tasks_, shared), thread_([this] { run(); }) {}
  ~ShardThread() {
    tasks_.post([this] { stopping_ = true; });
    thread_.join();
  }

  template <typename Task>
  std::future<void> post(Task task) {
    return tasks_.post([this, own = std::move(task)]() mutable { own(shard_); });
  }

 private:
  void run() {
    while (!stopping_) {
      loop_.wait(shard_.next_deadline());
      shard_.run_once();
    }
  }

  os::EventLoop loop_;
  os::TaskQueue tasks_{loop_};  // outlives the shard's claims, whose revocations other threads post
  Shard shard_;
  bool stopping_ = false;
  std::thread thread_;
};

Server::Server(os::EventLoop& loop, ServerOptions options)
    : loop_(loop),
      shared_(std::move(options)),
      main_thread_(loop,
                   std::min<size_t>(100, kTimePerSharePercent * shared_.options.limits.address_percent)) {
  const ServerOptions& given = shared_.options;
  require(!given.only_room ||
          (given.threads == 1 && !given.tls && given.services.empty() && given.site == nullptr));
  add_acceptor(shared_.options.address, {});
  if (shared_.options.udp.enabled) open_udp_port();
  if (shared_.options.threads == 1) own_shard_.emplace(loop, main_thread_.tasks, shared_);
  while (!own_shard_ && workers_.size() < shared_.options.threads)
    workers_.push_back(std::make_unique<ShardThread>(shared_));
}

Server::~Server() = default;

void Server::open_udp_port() {
  const ServerOptions& options = shared_.options;
  const bool can_move_listener = !options.udp.address && options.address.port() == 0;
  for (int attempt = 1; !bind_udp(options.udp.address.value_or(address())); ++attempt) {
    if (!can_move_listener || attempt == kMaxPortAttempts) break;
    acceptors_.clear();
    add_acceptor(options.address, {});
  }
  if (udp_ || !options.udp.accepts_any_port) return;
  os::SocketAddress any_port = options.udp.address.value_or(address());
  any_port.set_port(0);
  bind_udp(any_port);
}

bool Server::bind_udp(const os::SocketAddress& place) {
  os::Fd socket = os::udp_socket(place);
  udp_error_ = socket ? 0 : os::last_error();
  if (!socket) return false;
  UdpPort& port = udp_.emplace(loop_, std::move(socket), shared_.options.limits);
  shared_.udp_port = port.offer(shared_.options.udp.advertised);
  return true;
}

void Server::run_once() {
  main_thread_.time_shares.run_once();
  if (own_shard_) own_shard_->run_once();
  for (HttpAcceptor& acceptor : acceptors_) acceptor.handle_timeout();
  for (PathService* service : shared_.options.services) service->run_once();
}

Time Server::next_deadline() const {
  Time next = main_thread_.time_shares.next_deadline();
  for (const HttpAcceptor& acceptor : acceptors_) next = std::min(next, acceptor.next_deadline());
  for (const PathService* service : shared_.options.services) next = std::min(next, service->next_deadline());
  if (own_shard_) return std::min(next, own_shard_->next_deadline());
  return shutting_down_ ? std::min(next, loop_.now() + kIdleCheck) : next;
}

HttpAcceptor& Server::add_acceptor(const os::SocketAddress& place, std::string only_path) {
  const auto handler = [this](PendingUpgrade pending) { dispatch(std::move(pending)); };
  return acceptors_.emplace_back(main_thread_, shared_, place, handler, std::move(only_path));
}

uint16_t Server::open_port(uint16_t port, std::string path) {
  os::SocketAddress place = address();
  place.set_port(port);
  return add_acceptor(place, std::move(path)).address().port();
}

void Server::close_port(uint16_t port) {
  const auto has_port = [&](const HttpAcceptor& one) { return one.address().port() == port; };
  const auto acceptor = std::find_if(std::next(acceptors_.begin()), acceptors_.end(), has_port);
  if (acceptor == acceptors_.end()) return;
  acceptor->close();
  drops_ += acceptor->drops();
  acceptors_.erase(acceptor);
}

void Server::shut_down() {
  shutting_down_ = true;
  for (HttpAcceptor& acceptor : acceptors_) acceptor.close();
  on_each_shard([](Shard& shard) {
    shard.shut_down();
    shard.run_once();
  });
  for (PathService* service : shared_.options.services) service->shut_down();
}

bool Server::idle() const {
  return shared_.connections == 0 && std::ranges::all_of(shared_.options.services, &PathService::idle);
}

RelayTotals Server::totals() {
  RelayTotals totals{.connections = shared_.connections, .drops = drops_};
  for (const HttpAcceptor& acceptor : acceptors_) totals.drops += acceptor.drops();
  on_each_shard([&](const Shard& shard) { shard.add_to(totals); });
  totals.drops.add(Drop::kAddressSlowed, main_thread_.time_shares.delayed_count());
  if (udp_) totals.udp = udp_->totals();
  return totals;
}

std::vector<RoomView> Server::rooms() {
  std::vector<RoomView> rooms;
  on_each_shard([&](const Shard& shard) { shard.add_to(rooms); });
  return rooms;
}

size_t Server::dismiss(const MemberFilter& is_chosen) {
  size_t count = 0;
  on_each_shard([&](Shard& shard) { count += shard.dismiss(is_chosen); });
  return count;
}

void Server::dispatch(PendingUpgrade pending) {
  if (PathService* service = find_service(shared_.options, pending.request.room)) {
    const HttpRefusal* refusal = check_new_client(shared_, pending.address, loop_.now());
    if (refusal == nullptr) {
      SharePool::Result seat = shared_.seats.claim(share_key(pending.address));
      refusal = seat_refusal(seat.verdict);
      if (seat.claim) pending.claim = std::move(seat.claim);
    }
    if (refusal == nullptr) return service->adopt(std::move(pending), std::nullopt);
    drops_.add(refusal->drop);
    return service->adopt(std::move(pending), *refusal);
  }
  if (own_shard_) return own_shard_->adopt(std::move(pending));
  ShardThread& worker = worker_for(pending.request.room);
  worker.post([pending = std::move(pending)](Shard& shard) mutable { shard.adopt(std::move(pending)); });
}

Server::ShardThread& Server::worker_for(const std::string& room) {
  return *workers_[std::hash<std::string>()(room) % workers_.size()];
}

bool Server::is_own_balancer(const os::SocketAddress& peer) const {
  const ServerOptions& options = shared_.options;
  return is_trusted_proxy(peer, options) && (!peer.is_public() || !options.trusted_proxies.empty());
}

std::optional<Duration> Server::age_at(const std::string& target) {
  const auto checked = check_policy({.target = target}, shared_.options);
  const auto* request = std::get_if<room::JoinRequest>(&checked);
  if (request == nullptr) return std::nullopt;
  if (find_service(shared_.options, request->room) != nullptr) return Duration();
  if (own_shard_) return own_shard_->age_of(*request);
  std::optional<Duration> age;
  worker_for(request->room).post([&](const Shard& shard) { age = shard.age_of(*request); }).get();
  return age;
}

void Server::on_each_shard(const std::function<void(Shard&)>& action) {
  if (own_shard_) action(*own_shard_);
  for (const auto& worker : workers_) worker->post(action).get();
}

}  // namespace relan::server
