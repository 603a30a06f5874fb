#include "apps/relay/server/shard.h"

#include "platform/os/random.h"

namespace relan::server {
namespace {

constexpr size_t kReadSize = 128 * kKiB;

constexpr Refusal kNoRooms{503, "Service Unavailable", "it has too many rooms", Drop::kTooManyRooms};
constexpr Refusal kDraining{503, "Service Unavailable", "it is shutting down, and makes no new rooms",
                            Drop::kDraining};

room::RelayLimits share_of(const ServerOptions& options) {
  room::RelayLimits limits = options.limits;
  limits.max_queue_total /= options.threads;
  return limits;
}

void publish(std::atomic<size_t>& sum, size_t& share, size_t count) {
  if (share != count) sum += count - std::exchange(share, count);
}

}  // namespace

struct Shard::Connection : room::RelayConnection {
  Connection(Shard& shard, Arrival& arrival)
      : RelayConnection(shard.common_.options.limits.max_message),
        transport(std::move(arrival.transport)),
        watch(shard.loop_, [&shard, this](uint32_t events) { shard.on_ready(*this, events); }),
        tally(std::move(arrival.tally)),
        client(arrival.client) {}

  link::StreamSocket transport;
  os::Watch watch;
  ScopedCounter tally;
  uint64_t received = 0;
  os::SocketAddress client;
  std::list<Connection>::iterator place;
  bool finished = false;  // we have sent everything, and read only to let the client hear it
};

Shard::Shard(os::EventLoop& loop, SharedState& common)
    : loop_(loop),
      common_(common),
      relay_(share_of(common.options), os::random_number, common.options.observer),
      buffer_(kReadSize) {}

Shard::~Shard() = default;

void Shard::adopt(Arrival arrival) {
  Connection& connection = connections_.emplace_back(*this, arrival);
  connection.place = std::prev(connections_.end());
  try {
    connection.watch.set(connection.transport.fd(), POLLIN);
  } catch (const std::system_error&) {
    drops_.add(Drop::kOutOfFiles);
    return destroy(connection);
  }
  if (const auto refusal = admit(arrival)) {
    drops_.add(refusal->drop);
    connection.output().append(bytes_of(refusal_response(*refusal)));
    return relay_.turn_away(connection, loop_.now());
  }
  connection.output().append(bytes_of(arrival.response));
  relay_.open(connection, arrival.request, loop_.now());
  relay_.handle_input(connection, arrival.input, loop_.now());
  publish_counts();
  flush(connection);
}

std::optional<Refusal> Shard::admit(const Arrival& arrival) {
  if (common_.bans.has(arrival.client))
    return refuse_newcomer(common_, arrival, loop_.now()).value_or(kBanned);
  if (relay_.waive_dial(arrival.request, loop_.now())) return std::nullopt;
  const auto refusal = refuse_newcomer(common_, arrival, loop_.now());
  const bool has_room = relay_.has_room(arrival.request.room);
  // A balancer takes a 503 to another node, which would split the room.
  if (refusal && has_room && common_.options.trust_proxy)
    return Refusal{429, "Too Many Requests", refusal->text, refusal->drop};
  if (refusal || has_room) return refusal;
  if (common_.is_draining) return kDraining;
  // The room is claimed in the same step as the check, since other shards make rooms too.
  publish_counts();
  ++rooms_;
  if (common_.rooms++ >= common_.options.max_rooms) return kNoRooms;
  return std::nullopt;
}

void Shard::run_once() {
  relay_.handle_timeout(loop_.now());
  publish_counts();
  const uint64_t sent_before = sent_;
  while (room::RelayConnection* ready = relay_.poll_port()) flush(static_cast<Connection&>(*ready));
  if (sent_ != sent_before) turn_time_.add(os::clock_now() - loop_.now());
}

void Shard::on_ready(Connection& connection, uint32_t events) {
  if ((events & ~uint32_t{POLLOUT}) != 0) {
    const link::StreamSocket::Input input = connection.transport.receive(buffer_);
    received_ += input.on_wire;
    connection.received += input.on_wire;
    if (input.on_wire > 0) relay_.handle_input(connection, input.bytes, loop_.now(), input.on_wire);
    if (input.ended) {
      if (connection.transport.tls_failed()) drops_.add(Drop::kTlsFailed);
      return destroy(connection);
    }
  }
  if ((events & POLLOUT) != 0) {
    connection.set_blocked(false);
    flush(connection);
  }
}

void Shard::flush(Connection& connection) {
  if (connection.state() == room::RelayConnection::State::kDead) return destroy(connection);
  link::StreamSocket& transport = connection.transport;
  ByteQueue& output = connection.output();
  while (!connection.blocked()) {
    relay_.refill(connection, transport.write_size(loop_.now()), loop_.now());
    if (output.empty() && transport.unsent() == 0) break;
    connection.set_blocked(!transport.send(output, &sent_));
  }
  connection.watch.set(transport.fd(),
                       (connection.paused() ? 0U : POLLIN) | (connection.blocked() ? POLLOUT : 0U));
  if (connection.state() == room::RelayConnection::State::kClosed && !connection.blocked() &&
      !std::exchange(connection.finished, true)) {
    transport.finish();
  }
}

void Shard::destroy(Connection& connection) {
  relay_.handle_disconnect(connection, loop_.now());
  publish_counts();
  connections_.erase(connection.place);
}

MemberView Shard::view_of(const room::MemberState& seat) {
  const auto* connection = static_cast<const Connection*>(seat.port);
  if (connection == nullptr) return {.member = seat.member, .waiting = seat.bytes_held()};
  return {seat.member, connection->client, connection->received, seat.bytes_held()};
}

size_t Shard::dismiss(const MemberTest& is_chosen) {
  return relay_.dismiss(
      [&](const room::MemberState& seat) { return is_chosen(seat.room->name, view_of(seat)); }, loop_.now());
}

void Shard::add_to(Totals& totals) const {
  totals.rooms += relay_.room_count();
  totals.members += relay_.member_count();
  totals.received += received_;
  totals.sent += sent_;
  totals.resumes += relay_.resume_count();
  totals.queue_delay += relay_.queue_delay();
  totals.turn_time += turn_time_;
  totals.drops += drops_;
  totals.room_drops += relay_.drops();
}

void Shard::add_to(std::vector<RoomView>& rooms) const {
  for (const auto& [name, room] : relay_.rooms()) {
    if (room->seats.empty()) continue;
    RoomView& view = rooms.emplace_back(RoomView{room->name});
    for (const auto& seat : room->seats) view.members.push_back(view_of(*seat));
  }
}

void Shard::publish_counts() {
  publish(common_.rooms, rooms_, relay_.room_count());
  publish(common_.holds, holds_, relay_.hold_count());
  publish(common_.detached, detached_, relay_.detached_count());
}

}  // namespace relan::server
