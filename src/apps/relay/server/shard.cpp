#include "apps/relay/server/shard.h"

#include "platform/link/handshake.h"
#include "platform/os/random.h"

namespace relan::server {
namespace {

constexpr size_t kReadSize = 256 * kKiB;
// The size of one read from a connection that has proved nothing. With ServerOptions::only_room, also the
// limit on its whole input.
constexpr size_t kMaxUnprovenInput = 4 * kKiB;

constexpr HttpRefusal kNotCreated{404, link::kNoSuchRoom, Drop::kNoSuchRoom};
constexpr HttpRefusal kKicked{403, "its operator has removed you from the room", Drop::kKicked};
constexpr HttpRefusal kDraining{503, "it is shutting down, and makes no new rooms", Drop::kDraining};

room::RelayLimits limits_of_shard(const ServerOptions& options) {
  room::RelayLimits limits = options.limits;
  limits.max_queue_total /= options.threads;
  return limits;
}

}  // namespace

struct Shard::Connection : ClientLink {
  Connection(Shard& shard, PendingUpgrade& pending)
      : ClientLink(shard.shared_.options.limits.max_message, pending.address),
        transport(std::move(pending.transport)),
        watch(shard.loop_, [&shard, this](uint32_t events) { shard.on_ready(*this, events); }),
        counter(std::move(pending.counter)),
        claim(std::move(pending.claim)) {}

  link::StreamSocket transport;
  os::Watch watch;
  ScopedCounter counter;
  uint64_t received = 0;
  ShareClaim claim;                       // null while the connection has a seat
  SharePool* pool = nullptr;              // of `claim`
  std::list<Connection>::iterator place;  // in connections_
  bool finished = false;                  // half-closed; still read so that a reset cannot discard the output
};

Shard::Shard(os::EventLoop& loop, os::TaskQueue& tasks, SharedState& shared)
    : loop_(loop),
      tasks_(tasks),
      shared_(shared),
      relay_(limits_of_shard(shared.options), os::random_number, shared.options.observer),
      sender_(shared.options.io_uring),
      buffer_(kReadSize) {
  relay_.set_admission(seats_);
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
  // The exemption is from the limits on new clients, not from bans.
  const bool is_resume =
      !shared_.bans.has(pending.address) && relay_.exempt_resume(pending.request, loop_.now());
  // In a keyed room the token is no secret, so only PROOF counts.
  const bool is_proven = is_resume && !room::key_of_room(pending.request.room);
  connection.pool = &shared_.unproven;
  claim_place(connection, is_proven ? shared_.resuming : shared_.unproven);
  if (const auto refusal = is_resume ? std::nullopt : check(pending)) {
    drops_.add(refusal->drop);
    return refuse(connection, *refusal);
  }
  connection.output().append(bytes_of(pending.response));
  relay_.open(connection, pending.request, loop_.now(), share_key(pending.address));
  // Another shard has taken the last seat or room since check().
  if (connection.refusal != nullptr) return refuse(connection, *connection.refusal);
  relay_.handle_input(connection, pending.input, loop_.now());
  flush(connection);
}

std::optional<HttpRefusal> Shard::check(const PendingUpgrade& pending) {
  const HttpRefusal* refusal = check_new_client(shared_, pending.address, loop_.now());
  if (relay_.is_dismissed(pending.request)) return kKicked;
  const bool room_exists = relay_.has_room(pending.request.room);
  // Answer 429, not 503: on a 503 a load balancer would try another relay, and so split the room.
  if (refusal != nullptr && refusal->status == 503 && room_exists && shared_.options.trust_proxy)
    return HttpRefusal{429, refusal->text, refusal->drop};
  if (refusal == nullptr && !room_exists) {
    if (!pending.may_create) return kNotCreated;
    if (shared_.is_draining) return kDraining;
    refusal = room_refusal(shared_.rooms.check(share_key(pending.address)));
  }
  return refusal != nullptr ? std::optional(*refusal) : std::nullopt;
}

void Shard::refuse(Connection& connection, const HttpRefusal& refusal) {
  connection.output().clear();
  connection.output().append(bytes_of(refusal_response(refusal)));
  relay_.reject(connection, loop_.now(), share_key(connection.address));
}

// Keeps the claim, and so its age, if it is already in `pool`.
void Shard::claim_place(Connection& connection, SharePool& pool) {
  if (std::exchange(connection.pool, &pool) != &pool)
    connection.claim = pool.claim(share_key(connection.address)).claim;
  connection.claim->on_revoked(tasks_, [this, &connection] {
    drops_.add(Drop::kTooManyHandshakes);
    destroy(connection);
  });
}

// A connection needs a claim of its own while it has no seat.
void Shard::update_claim(Connection& connection) {
  if (connection.state() == room::RelayConnection::State::kOpen) {
    connection.claim.reset();
    connection.pool = nullptr;
  } else if (connection.pool == nullptr || (connection.is_proven() && connection.pool != &shared_.resuming)) {
    claim_place(connection, shared_.resuming);
  }
}

void Shard::run_once() {
  relay_.handle_timeout(loop_.now());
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
    // An error is reported even for a paused socket. flush() watches the socket again.
    if (connection.awaits_turn()) return connection.watch.stop();
    // A reader may keep a message waiting for minutes, which is too long to keep a broken link.
    if (connection.has_waiting_message() && (events & (POLLERR | POLLHUP)) != 0) return destroy(connection);
    size_t most =
        connection.pool == &shared_.unproven ? kMaxUnprovenInput : connection.read_size(loop_.now());
    most = std::min(most, buffer_.size());
    if (connection.transport.tls() != nullptr)
      most = std::min(2 * most + link::TlsSession::kMaxSurplus, buffer_.size());
    const link::StreamSocket::Input input = connection.transport.receive(MutableBytes(buffer_).first(most));
    received_ += input.wire_size;
    connection.received += input.wire_size;
    if (input.wire_size > 0) relay_.handle_input(connection, input.bytes, loop_.now(), input.wire_size);
    if (connection.pool != nullptr) update_claim(connection);
    if (connection.pool == &shared_.unproven && shared_.options.only_room &&
        connection.received > kMaxUnprovenInput) {
      drops_.add(Drop::kBadRequest);
      return destroy(connection);
    }
    if (input.ended && !connection.awaits_turn() && !connection.has_waiting_message()) {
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
  update_claim(connection);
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
  connections_.erase(connection.place);
}

MemberView Shard::view_of(const room::MemberState& member) {
  const auto* connection = static_cast<const Connection*>(member.connection);
  return {member.info, member.id, Seats::address_of(member), connection != nullptr ? connection->received : 0,
          member.bytes_held()};
}

size_t Shard::dismiss(const MemberFilter& is_chosen) {
  return relay_.dismiss(
      [&](const room::MemberState& member) { return is_chosen(member.room->name, view_of(member)); },
      loop_.now());
}

std::optional<Duration> Shard::age_of(const room::JoinRequest& request) const {
  if (relay_.is_dismissed(request)) return Duration();
  const auto found = relay_.rooms().find(request.room);
  return found == relay_.rooms().end() ? std::nullopt : std::optional(loop_.now() - found->second->created);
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

}  // namespace relan::server
