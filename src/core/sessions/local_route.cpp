#include "core/sessions/local_route.h"

namespace relan::sessions {
namespace {

// Whether members outside the session act on the op.
bool concerns_outsiders(ByteView payload) {
  using enum Op::Kind;
  constexpr std::array kInternal{kPlayer, kGone,  kData, kMessage, kGroup, kLink, kUnlink, kDisband, kRegroup,
                                 kAsk,    kGrant, kDeny, kRelease, kPiece, kNest, kUnnest, kEvict};
  const auto decoded = decode(kDirectPlay, payload);
  const Op* op = std::get_if<Op>(&decoded);
  return op == nullptr || std::ranges::count(kInternal, op->kind) == 0;
}

size_t hash_of(ByteView payload) { return std::hash<std::string_view>()(text_of(payload)); }

}  // namespace

LocalRoute::LocalRoute(Session& session, std::shared_ptr<Neighbours> neighbours)
    : session_(session), neighbours_(std::move(neighbours)) {
  neighbours_->push_back(this);
}

LocalRoute::~LocalRoute() { std::erase(*neighbours_, this); }

bool LocalRoute::shares_session(const LocalRoute& other) const {
  return other.session_.state() == Session::State::kMember && other.session_.members() == session_.members();
}

// No op is sent directly while another is awaited, so the last op of each member tells.
bool LocalRoute::awaits_relay() const {
  return std::ranges::any_of(expected_, [&](const auto& sender) {
    return session_.members()[sender.first] && !sender.second.empty() && !sender.second.back().is_copy;
  });
}

// An op must not overtake one that is still on its way through the relay.
bool LocalRoute::is_session_local() const {
  const auto ready = std::ranges::count_if(*neighbours_, [&](const LocalRoute* route) {
    return shares_session(*route) && !route->awaits_relay() && route->queue_.cost() < kMaxQueue;
  });
  return ready > 1 && static_cast<size_t>(ready) == session_.members().count();
}

bool LocalRoute::send(Index to, ByteView payload, const std::function<bool()>& relay) {
  const bool is_local = is_session_local();
  const bool is_relayed = !is_local || concerns_outsiders(payload);
  if (is_relayed && !relay()) return false;
  const Index from = session_.index();
  for (LocalRoute* route : *neighbours_) {
    const Session& other = route->session_;
    // A neighbour outside the session expects the op too, or it would later take the op for an equal one.
    const bool is_in_room = other.state() != Session::State::kNotInRoom;
    if (route == this || !is_in_room || (to != room::kEveryone && to != other.index())) continue;
    const bool is_direct = is_local && shares_session(*route);
    if (is_direct) route->queue_.push({&from, 1}, {payload});
    if (is_relayed) route->expected_[from].push_back({hash_of(payload), is_direct});
  }
  return true;
}

void LocalRoute::feed() {
  const Bytes message(queue_.front().begin(), queue_.front().end());
  queue_.pop();
  session_.handle_data(message.front(), ByteView(message).subspan(1));
}

void LocalRoute::handle_room_entered(const transport::RoomEntered& entered) {
  session_.handle_room_entered(entered);
}

void LocalRoute::handle_room_exited() {
  expected_.clear();
  session_.handle_room_exited();
}

void LocalRoute::handle_left(Index index) {
  expected_.erase(index);
  session_.handle_left(index);
}

void LocalRoute::handle_data(Index from, ByteView payload) {
  if (const auto sender = expected_.find(from); sender != expected_.end()) {
    std::deque<Expected>& ops = sender->second;
    if (const auto op = std::ranges::find(ops, hash_of(payload), &Expected::hash); op != ops.end()) {
      const bool is_copy = op->is_copy;
      ops.erase(ops.begin(), op + 1);
      if (is_copy) return;
    }
  }
  session_.handle_data(from, payload);
}

}  // namespace relan::sessions
