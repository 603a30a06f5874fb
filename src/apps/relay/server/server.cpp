#include "apps/relay/server/server.h"

#include "apps/relay/server/service.h"
#include "apps/relay/server/worker.h"

namespace relan::server {
namespace {

// No event tells this thread that another has closed its last connection.
constexpr Duration kIdleCheck = std::chrono::milliseconds(10);

}  // namespace

Server::Server(os::EventLoop& loop, ServerOptions options)
    : loop_(loop),
      common_(std::move(options)),
      gate_(loop, common_, common_.options.address, [this](Arrival arrival) { deal(std::move(arrival)); }) {
  if (common_.options.threads == 1) own_shard_.emplace(loop, common_);
  while (!own_shard_ && workers_.size() < common_.options.threads) {
    workers_.push_back(std::make_unique<Worker>(common_));
  }
}

Server::~Server() = default;

void Server::run_once() {
  if (own_shard_) own_shard_->run_once();
  gate_.handle_timeout();
  for (HttpAcceptor& door : doors_) door.handle_timeout();
  for (PathService* service : common_.options.services) service->run_once();
}

Time Server::next_deadline() const {
  Time next = gate_.next_deadline();
  for (const HttpAcceptor& door : doors_) next = std::min(next, door.next_deadline());
  for (const PathService* service : common_.options.services) next = std::min(next, service->next_deadline());
  if (own_shard_) return std::min(next, own_shard_->next_deadline());
  return shutting_down_ ? std::min(next, loop_.now() + kIdleCheck) : next;
}

uint16_t Server::open_door(uint16_t port, std::string path) {
  os::SocketAddress place = address();
  place.set_port(port);
  const auto handler = [this](Arrival arrival) { deal(std::move(arrival)); };
  return doors_.emplace_back(loop_, common_, place, handler, std::move(path)).address().port();
}

void Server::close_door(uint16_t port) {
  const auto door =
      std::ranges::find(doors_, port, [](const HttpAcceptor& one) { return one.address().port(); });
  if (door == doors_.end()) return;
  door->close();
  drops_ += door->drops();
  doors_.erase(door);
}

void Server::shut_down() {
  shutting_down_ = true;
  gate_.close();
  for (HttpAcceptor& door : doors_) door.close();
  on_each_shard([](Shard& shard) {
    shard.shut_down();
    shard.run_once();
  });
  for (PathService* service : common_.options.services) service->shut_down();
}

bool Server::idle() const {
  return common_.connections == 0 && std::ranges::all_of(common_.options.services, &PathService::idle);
}

Totals Server::totals() {
  Totals totals{.connections = common_.connections, .drops = drops_};
  totals.drops += gate_.drops();
  for (const HttpAcceptor& door : doors_) totals.drops += door.drops();
  on_each_shard([&](const Shard& shard) { shard.add_to(totals); });
  return totals;
}

std::vector<RoomView> Server::rooms() {
  std::vector<RoomView> rooms;
  on_each_shard([&](const Shard& shard) { shard.add_to(rooms); });
  return rooms;
}

size_t Server::dismiss(const MemberTest& is_chosen) {
  size_t count = 0;
  on_each_shard([&](Shard& shard) { count += shard.dismiss(is_chosen); });
  return count;
}

void Server::deal(Arrival arrival) {
  if (PathService* service = find_service(common_.options, arrival.request.room)) {
    auto refusal = refuse_newcomer(common_, arrival, loop_.now());
    if (!refusal && common_.bans.has(arrival.client)) refusal = kBanned;
    if (refusal) drops_.add(refusal->drop);
    return service->adopt(std::move(arrival), refusal);
  }
  if (own_shard_) return own_shard_->adopt(std::move(arrival));
  Worker& worker = *workers_[std::hash<std::string>()(arrival.request.room) % workers_.size()];
  worker.post([arrival = std::move(arrival)](Shard& shard) mutable { shard.adopt(std::move(arrival)); });
}

void Server::on_each_shard(const std::function<void(Shard&)>& action) {
  if (own_shard_) action(*own_shard_);
  for (const auto& worker : workers_) worker->post(action).get();
}

}  // namespace relan::server
