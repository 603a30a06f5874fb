#include "support/sim_room.h"

#include <stdexcept>

#include "support/sim_link.h"

namespace relan::test {
namespace {

constexpr size_t kWriteSize = 64 * kKiB;  // the real server's
constexpr size_t kMaxStepsAtOnce = 10000;

}  // namespace

SimRoom::SimRoom(const SimOptions& options) : options_(options), random_(options.seed) { restart_relay(); }

link::Dialer SimRoom::dialer(Path& path) {
  return [this, &path](const link::Url& url) {
    ++path.dials;
    auto wire = std::make_shared<Wire>(Wire{{path.shape, random_.next()}, {path.shape, random_.next()}});
    if (path.down) return make_sim_link(wire, now_);
    std::erase_if(path.wires, [](const auto& old) { return old.use_count() == 1; });
    path.wires.push_back(wire);
    Connection& connection = connections_.emplace_back(options_.limits.max_message, wire);
    connection.output().append(bytes_of("H"));
    const std::string target = options_.stock_relay ? url.target.substr(0, url.target.find('?')) : url.target;
    relay_->open(connection, room::parse_request(target), now_);
    flush(connection);
    return make_sim_link(wire, now_);
  };
}

void SimRoom::restart_relay() {
  for (const Connection& connection : connections_) connection.wire->cut();
  relay_.emplace(options_.limits, [this] { return random_.next(); });
  connections_.clear();
}

bool SimRoom::run_until(const std::function<bool()>& condition, Duration limit) {
  const Time end = now_ + limit;
  for (size_t steps_at_once = 0; steps_at_once < kMaxStepsAtOnce; ++steps_at_once) {
    run_relay();
    for (const auto& node : nodes_) node->run(now_);
    flush_listed();  // a dial makes news for the others
    if (condition()) return true;
    const Time next = next_deadline();
    if (next > end) {
      now_ = end;
      return false;
    }
    if (next > now_) steps_at_once = 0;
    now_ = std::max(now_, next);
  }
  throw std::logic_error("a deadline stays in the past, so a real loop would spin");
}

void SimRoom::run_for(Duration duration) {
  require(!run_until([] { return false; }, duration));
}

// As the real server, it writes only to ports that the relay names or that were blocked. A missed
// wake-up therefore shows as a message that never arrives.
void SimRoom::run_relay() {
  for (Connection& connection : connections_) {
    while (auto chunk = connection.paused() ? std::nullopt : connection.wire->up.read(now_)) {
      relay_->handle_input(connection, *chunk, now_);
    }
    if (connection.wire->up.ended()) {
      hang_up(connection);
    } else if (connection.blocked() && connection.wire->down.has_room()) {
      connection.set_blocked(false);
      flush(connection);
    }
  }
  relay_->handle_timeout(now_);
  flush_listed();
}

void SimRoom::flush_listed() {
  while (room::Port* port = relay_->poll_port()) flush(static_cast<Connection&>(*port));
  connections_.remove_if([](const Connection& connection) { return !connection.wire; });
}

void SimRoom::flush(Connection& connection) {
  if (connection.state() == room::Port::State::kDead) return hang_up(connection);
  ByteQueue& output = connection.output();
  while (!connection.blocked()) {
    relay_->refill(connection, kWriteSize, now_);
    if (output.empty()) break;
    connection.wire->down.write(output, now_);
    connection.set_blocked(!output.empty());
  }
  if (connection.state() == room::Port::State::kClosed && output.empty()) connection.wire->down.close();
}

void SimRoom::hang_up(Connection& connection) {
  relay_->handle_disconnect(connection, now_);
  connection.wire->down.close();
  connection.wire->up.cut();
  connection.wire.reset();
}

Time SimRoom::next_deadline() const {
  Time next = relay_->next_deadline();
  for (const Connection& connection : connections_) {
    if (connection.blocked() && connection.wire->down.has_room()) return now_;
    if (!connection.paused()) next = std::min(next, connection.wire->up.next_deadline());
  }
  for (const auto& node : nodes_) next = std::min(next, node->next_deadline());
  return next;
}

}  // namespace relan::test
