#include "support/blur_lan.h"

#include <stdexcept>

namespace relan::test {

using blur::SocketKind;

BlurLan::Node& BlurLan::add() {
  Node& node = nodes.emplace_back();
  node.address = ipv4(10, 0, 0, static_cast<uint8_t>(nodes.size()));
  node.context.address.local[0] = {node.address, blur::kPeerPort};
  node.context.entropy = [this](MutableBytes bytes) {
    std::ranges::copy(random.bytes(bytes.size()), bytes.begin());
  };
  node.context.log = [&node](blur::Severity, const std::string& line) { node.log += line + "\n"; };
  node.context.send = [this, &node](SocketKind socket, Endpoint to, ByteView data) {
    if (captured_ != nullptr) return void(*captured_ = copy(data));
    Datagram datagram{{node.address, socket == SocketKind::kPeer ? blur::kPeerPort : blur::kDiscoveryPort},
                      to,
                      copy(data),
                      Duration(random.between(1000, 30000))};
    if ((filter && !filter(datagram)) || random.below(100) < loss_percent) return;
    inject(datagram);
    datagram.delay += Duration(random.below(50000));
    if (random.one_in(20)) inject(datagram);
  };
  return node;
}

BlurLan::Node& BlurLan::host(const blur::RaceState& race) {
  Node& node = add();
  node.task =
      std::make_unique<blur::HeadlessPeer>(node.context, "p" + std::to_string(nodes.size()), race, now);
  return node;
}

BlurLan::Node& BlurLan::join(const blur::LanReply& game) {
  Node& node = add();
  node.task =
      std::make_unique<blur::HeadlessPeer>(node.context, "p" + std::to_string(nodes.size()), game, now);
  return node;
}

std::optional<blur::LanReply> BlurLan::reply_of(Node& node) {
  std::optional<Bytes> answer;
  captured_ = &answer;
  if (node.task)
    node.task->handle_datagram(SocketKind::kDiscovery, {}, encode(blur::LanRequest{.slots_needed = 0}), now);
  captured_ = nullptr;
  return answer ? std::optional(std::get<blur::LanReply>(blur::parse_discovery(*answer))) : std::nullopt;
}

void BlurLan::inject(Datagram datagram) {
  const Time arrival = now + datagram.delay;
  in_flight_.emplace(arrival, std::move(datagram));
}

void BlurLan::deliver(const Datagram& datagram) {
  const SocketKind socket = datagram.to.port == blur::kPeerPort ? SocketKind::kPeer : SocketKind::kDiscovery;
  for (Node& node : nodes) {
    if (node.task && (datagram.to.address == node.address || datagram.to.address == kLimitedBroadcast))
      node.task->handle_datagram(socket, datagram.from, datagram.data, now);
  }
}

void BlurLan::run_for(Duration duration) {
  const Time end = now + duration;
  for (size_t steps_at_once = 0; steps_at_once < 1000; ++steps_at_once) {
    while (!in_flight_.empty() && in_flight_.begin()->first <= now)
      deliver(in_flight_.extract(in_flight_.begin()).mapped());
    Time next = kNever;
    for (Node& node : nodes) {
      if (node.task && node.task->next_deadline() <= now) node.task->handle_timeout(now);
      if (node.task) next = std::min(next, node.task->next_deadline());
    }
    next = std::min(next, in_flight_.empty() ? kNever : in_flight_.begin()->first);
    if (next > now) steps_at_once = 0;
    now = std::clamp(next, now, end);
    if (next > end) return;
  }
  throw std::logic_error("a deadline stays in the past, so a real loop would spin");
}

}  // namespace relan::test
