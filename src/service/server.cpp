#include "service/server.h"

#include "service/service.h"
#include "service/worker.h"

namespace relan::service {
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
  for (Gate& door : doors_) door.handle_timeout();
}

Time Server::next_deadline() const {
  Time next = gate_.next_deadline();
  for (const Gate& door : doors_) next = std::min(next, door.next_deadline());
  if (own_shard_) return std::min(next, own_shard_->next_deadline());
  return shutting_down_ ? loop_.now() + kIdleCheck : next;
}

uint16_t Server::open_door(uint16_t port, std::string path) {
  os::SocketAddress place = address();
  place.set_port(port);
  const auto handler = [this](Arrival arrival) { deal(std::move(arrival)); };
  return doors_.emplace_back(loop_, common_, place, handler, std::move(path)).address().port();
}

void Server::shut_down() {
  shutting_down_ = true;
  gate_.close();
  for (Gate& door : doors_) door.close();
  on_each_shard([](Shard& shard) {
    shard.shut_down();
    shard.run_once();
  });
}

Server::Totals Server::totals() {
  Totals totals{.drops = drops_};
  totals.drops += gate_.drops();
  for (const Gate& door : doors_) totals.drops += door.drops();
  on_each_shard([&](const Shard& shard) {
    totals.members += shard.relay().member_count();
    totals.drops += shard.drops();
    totals.room_drops += shard.relay().drops();
  });
  return totals;
}

void Server::deal(Arrival arrival) {
  if (Service* service = common_.options.service;
      service != nullptr && service->serves(arrival.request.room)) {
    const auto refusal = refuse_newcomer(common_, arrival, loop_.now());
    if (refusal) drops_.add(refusal->drop);
    return service->adopt(std::move(arrival), refusal);
  }
  if (own_shard_) return own_shard_->adopt(std::move(arrival));
  Worker& worker = *workers_[std::hash<std::string>()(arrival.request.room) % workers_.size()];
  worker.post(Worker::Task(
      [arrival = std::move(arrival)](Shard& shard) mutable { shard.adopt(std::move(arrival)); }));
}

void Server::on_each_shard(const std::function<void(Shard&)>& action) {
  if (own_shard_) action(*own_shard_);
  for (const auto& worker : workers_) {
    Worker::Task task(action);
    std::future<void> done = task.get_future();
    worker->post(std::move(task));
    done.get();
  }
}

}  // namespace relan::service
