#include "service/server.h"

#include "service/worker.h"

namespace relan::service {
namespace {

// No event tells this thread that another has closed its last connection.
constexpr Duration kIdleCheck = std::chrono::milliseconds(10);

}  // namespace

Server::Server(os::EventLoop& loop, ServerOptions options)
    : loop_(loop),
      common_(std::move(options)),
      gate_(loop, common_, [this](Arrival arrival) { deal(std::move(arrival)); }) {
  if (common_.options.threads == 1) own_shard_.emplace(loop, common_);
  while (!own_shard_ && workers_.size() < common_.options.threads) {
    workers_.push_back(std::make_unique<Worker>(common_));
  }
}

Server::~Server() = default;

void Server::run_once() {
  if (own_shard_) own_shard_->run_once();
  gate_.handle_timeout();
}

Time Server::next_deadline() const {
  if (own_shard_) return std::min(gate_.next_deadline(), own_shard_->next_deadline());
  return shutting_down_ ? loop_.now() + kIdleCheck : gate_.next_deadline();
}

void Server::shut_down() {
  shutting_down_ = true;
  gate_.close();
  on_each_shard([](Shard& shard) {
    shard.shut_down();
    shard.run_once();
  });
}

Server::Totals Server::totals() {
  Totals totals{.drops = gate_.drops()};
  on_each_shard([&](const Shard& shard) {
    totals.members += shard.relay().member_count();
    totals.drops += shard.drops();
    totals.room_drops += shard.relay().drops();
  });
  return totals;
}

void Server::deal(Arrival arrival) {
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
