#include "apps/relay/server/shard.h"

#include "platform/link/handshake.h"
#include "platform/os/random.h"

namespace relan::server {
namespace {

constexpr size_t kReadSize = 256 * kKiB;
// Limits the input of one of the UnprovenConnections, and so the memory that a stranger can occupy.
constexpr size_t kMaxUnprovenInput = 4 * kKiB;

constexpr HttpRefusal kNotCreated{404, link::kNoSuchRoom, Drop::kNoSuchRoom};
constexpr HttpRefusal kNoRooms{503, "it has too many rooms", Drop::kTooManyRooms};
constexpr HttpRefusal kDraining{503, "it is shutting down, and makes no new rooms", Drop::kDraining};

room::RelayLimits share_of(const ServerOptions& options) {
  room::RelayLimits limits = options.limits;
  limits.max_queue_total /= options.threads;
  return limits;
}

// Updates a sum over all shards, and this shard's `share` of it, to `count`. A decrease uses unsigned wrap.
void publish(std::atomic<size_t>& sum, size_t& share, size_t count) {
  if (share != count) sum += count - std::exchange(share, count);
}

}  // namespace

struct Shard::Connection : room::RelayConnection {
  Connection(Shard& shard, PendingUpgrade& pending)
      : RelayConnection(shard.shared_.options.limits.max_message),
        transport(std::move(pending.transport)),
        watch(shard.loop_, [&shard, this](uint32_t events) { shard.on_ready(*this, events); }),
        counter(std::move(pending.counter)),
        address(pending.address),
        unproven(std::move(pending.unproven)) {
    if (unproven) unproven->evict = [&shard, this] { shard.destroy(*this); };
  }

  link::StreamSocket transport;
  os::Watch watch;
  ScopedCounter counter;
  uint64_t received = 0;
  os::SocketAddress address;
  std::unique_ptr<UnprovenConnections::Entry> unproven;
  std::list<Connection>::iterator place;  // in connections_
  bool finished = false;                  // half-closed; still read so that a reset cannot discard the output
};

Shard::Shard(os::EventLoop& loop, SharedState& shared)
    : loop_(loop),
      shared_(shared),
      relay_(share_of(shared.options), os::random_number, shared.options.observer),
      sender_(shared.options.io_uring),
      buffer_(kReadSize) {
  if (shared.udp_port) relay_.set_udp_port(*shared.udp_port);
}

Shard::~Shard() = default;

void Shard::adopt(PendingUpgrade pending) {
  Connection& connection = connections_.emplace_back(*this, pending);
  connection.place = std::prev(connections_.end());
  try {
    connection.watch.set(connection.transport.fd(), POLLIN);
  } catch (const std::system_error&) {
    drops_.add(Drop::kOutOfFiles);
    return destroy(connection);
  }
  if (const auto refusal = admit(pending)) {
    drops_.add(refusal->drop);
    connection.output().append(bytes_of(refusal_response(*refusal)));
    return relay_.reject(connection, loop_.now());
  }
  connection.output().append(bytes_of(pending.response));
  relay_.open(connection, pending.request, loop_.now());
  relay_.handle_input(connection, pending.input, loop_.now());
  if (connection.is_proven()) connection.unproven.reset();
  publish_counts();
  flush(connection);
}

std::optional<HttpRefusal> Shard::admit(const PendingUpgrade& pending) {
  if (shared_.bans.has(pending.address))
    return check_new_client(shared_, pending, loop_.now()).value_or(kBanned);
  if (relay_.exempt_resume(pending.request, loop_.now())) return std::nullopt;
  const auto refusal = check_new_client(shared_, pending, loop_.now());
  const bool room_exists = relay_.has_room(pending.request.room);
  // Answer 429, not 503: on a 503 a load balancer would try another relay, and so split the room.
  if (refusal && room_exists && shared_.options.trust_proxy)
    return HttpRefusal{429, refusal->text, refusal->drop};
  if (refusal || room_exists) return refusal;
  if (!pending.may_create) return kNotCreated;
  if (shared_.is_draining) return kDraining;
  // Reserve the room atomically with the check, because other shards create rooms too.
  publish_counts();
  ++rooms_;  // if the room is refused, the next publish_counts() undoes the reservation
  if (shared_.rooms++ >= shared_.options.max_rooms) return kNoRooms;
  return std::nullopt;
}

void Shard::run_once() {
  relay_.handle_timeout(loop_.now());
  publish_counts();
  const uint64_t sent_before = sent_;
  while (flush_batch()) {
  }
  if (sent_ != sent_before) turn_time_.add(os::clock_now() - loop_.now());
}

// Batches the first send of each connection, which is nearly always its only send.
bool Shard::flush_batch() {
  batch_.clear();
  senders_.clear();
  sends_.clear();
  while (room::RelayConnection* ready =
             batch_.size() < SendBatch::kMaxSends ? relay_.poll_ready() : nullptr) {
    Connection& connection = *batch_.emplace_back(static_cast<Connection*>(ready));
    if (connection.blocked() || connection.state() == room::RelayConnection::State::kDead) continue;
    relay_.refill(connection, connection.transport.write_size(loop_.now()), loop_.now());
    const os::Send send = connection.transport.begin_send(connection.output());
    if (send.bytes.empty()) continue;
    senders_.push_back(&connection);
    sends_.push_back(send);
  }
  sender_.run(sends_);
  for (size_t i = 0; i < sends_.size(); ++i) {
    sent_ += sends_[i].sent;
    senders_[i]->set_blocked(!senders_[i]->transport.end_send(senders_[i]->output(), sends_[i].sent));
  }
  for (Connection* connection : batch_) flush(*connection);
  return !batch_.empty();
}

void Shard::on_ready(Connection& connection, uint32_t events) {
  if ((events & ~uint32_t{POLLOUT}) != 0) {
    const size_t most = connection.unproven ? kMaxUnprovenInput : buffer_.size();
    const link::StreamSocket::Input input = connection.transport.receive(MutableBytes(buffer_).first(most));
    received_ += input.wire_size;
    connection.received += input.wire_size;
    if (input.wire_size > 0) relay_.handle_input(connection, input.bytes, loop_.now(), input.wire_size);
    if (connection.is_proven()) connection.unproven.reset();
    if (connection.unproven && connection.received > kMaxUnprovenInput) {
      drops_.add(Drop::kBadRequest);
      return destroy(connection);
    }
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

MemberView Shard::view_of(const room::MemberState& member) {
  const auto* connection = static_cast<const Connection*>(member.connection);
  if (connection == nullptr) return {.member = member.info, .id = member.id, .waiting = member.bytes_held()};
  return {member.info, member.id, connection->address, connection->received, member.bytes_held()};
}

size_t Shard::dismiss(const MemberFilter& is_chosen) {
  return relay_.dismiss(
      [&](const room::MemberState& member) { return is_chosen(member.room->name, view_of(member)); },
      loop_.now());
}

void Shard::add_to(RelayTotals& totals) const {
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
    if (room->members.empty()) continue;
    RoomView& view = rooms.emplace_back(RoomView{room->name});
    for (const auto& member : room->members) view.members.push_back(view_of(*member));
  }
}

void Shard::publish_counts() {
  publish(shared_.rooms, rooms_, relay_.room_count());
  publish(shared_.holds, holds_, relay_.hold_count());
  publish(shared_.detached, detached_, relay_.detached_count());
}

}  // namespace relan::server
