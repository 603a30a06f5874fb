#include "apps/relay/admin/dismissals.h"

#include "core/bytes/text.h"
#include "platform/os/random.h"

namespace relan::admin {
namespace {

// The states of an order.
constexpr std::string_view kPending = "pending";
constexpr std::string_view kDone = "done";
constexpr std::string_view kGone = "gone";  // the members had left
constexpr std::string_view kUnanswered = "unanswered";

}  // namespace

bool Dismissals::carry_out(const Dismissal& dismissal) {
  const auto is_named = [&](const server::MemberView& one) {
    return std::ranges::count(dismissal.members, hex_id(one.id)) > 0;
  };
  for (const server::RoomView& room : context_.call([&] { return context_.server.rooms(); })) {
    if (server::room_id(room.name) != dismissal.room || std::ranges::none_of(room.members, is_named))
      continue;
    const auto is_chosen = [&](std::string_view name, const server::MemberView& one) {
      return name == room.name && (dismissal.closes_room || is_named(one));
    };
    return context_.call([&] { return context_.server.dismiss(is_chosen); }) > 0;
  }
  return false;
}

json::object Dismissals::send(const std::string& node, const Dismissal& dismissal, const AuditEntry& audit) {
  if (static_cast<size_t>(std::ranges::count(sent_, kPending, &Order::state)) >= kMaxPending)
    throw ApiError(503, "256 orders wait for other nodes. Check Redis, or use that node's own admin page");
  if (sent_.size() >= kMaxRemembered)
    sent_.erase(std::ranges::find_if(sent_, [](const Order& old) { return old.state != kPending; }));
  Order& order = sent_.emplace_back(Order{hex_id(os::random_number()), node, dismissal, audit,
                                          os::clock_now() + Cluster::kOrderLifetime, kPending});
  store_.write({.audit = {{audit.who, audit.action, {}, audit.detail + ": passed to node " + node}}});
  deliver(order);
  return view(order.id);
}

json::object Dismissals::view(const std::string& id) const {
  const auto order = std::ranges::find(sent_, id, &Order::id);
  if (order == sent_.end())
    throw ApiError(404, "this node has no such order. See the audit log of the node that took the order");
  return {{"id", id}, {"node", order->node}, {"state", order->state}};
}

void Dismissals::exchange(const std::vector<json::object>& received) {
  for (const json::object& order : received) {
    try {
      answer(order);
    } catch (const ApiError& failure) {
      context_.log.write(std::string("left out an order in Redis: ") + failure.what());
    }
  }
  for (Order& order : sent_) {
    if (order.state == kPending) deliver(order);
  }
}

void Dismissals::answer(const json::object& order) {
  const JsonFields fields(order);
  const std::string id = fields.text("id", 16);
  auto outcome = std::ranges::find(answered_, id, &Outcome::id);
  if (outcome == answered_.end()) {
    const bool is_done = carry_out({fields.text("room"), fields.texts("members"), fields.flag("closesRoom")});
    if (answered_.size() >= kMaxRemembered) answered_.pop_front();
    outcome = answered_.insert(answered_.end(), {id, is_done ? kDone : kGone});
  }
  cluster_->answer(id, std::string(outcome->state));
}

void Dismissals::deliver(Order& order) {
  const Dismissal& dismissal = order.dismissal;
  const json::object message{{"id", order.id},
                             {"room", dismissal.room},
                             {"members", json::array(dismissal.members.begin(), dismissal.members.end())},
                             {"closesRoom", dismissal.closes_room}};
  std::string result;
  if (const auto outcome = cluster_->deliver(order.node, order.id, message)) {
    order.state = *outcome == kDone || dismissal.follows_ban ? kDone : kGone;
    result = order.state == kDone ? "done by node " : "nobody was left to remove on node ";
  } else if (os::clock_now() >= order.ends) {
    cluster_->withdraw(order.node, order.id);
    order.state = kUnanswered;
    result = "no answer from node ";
  } else {
    return;
  }
  const AuditEntry& audit = order.audit;
  store_.write({.audit = {{audit.who, audit.action, {}, audit.detail + ": " + result + order.node}}});
}

}  // namespace relan::admin
