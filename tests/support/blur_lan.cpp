#include "support/blur_lan.h"

#include <stdexcept>

namespace relan::test {

using blur::Socket;

BlurLan::Box& BlurLan::add() {
  Box& box = boxes.emplace_back();
  box.address = ipv4(10, 0, 0, static_cast<uint8_t>(boxes.size()));
  box.machine.address.local[0] = {box.address, blur::kPeerPort};
  box.machine.entropy = [this](MutableBytes bytes) {
    std::ranges::copy(random.bytes(bytes.size()), bytes.begin());
  };
  box.machine.log = [&box](blur::Level, const std::string& line) { box.log += line + "\n"; };
  box.machine.send = [this, &box](Socket socket, Endpoint to, ByteView data) {
    if (overheard_ != nullptr) return void(*overheard_ = copy(data));
    Datagram datagram{{box.address, socket == Socket::kPeer ? blur::kPeerPort : blur::kDiscoveryPort},
                      to,
                      copy(data),
                      Duration(random.between(1000, 30000))};
    if ((filter && !filter(datagram)) || random.below(100) < loss_percent) return;
    inject(datagram);
    datagram.delay += Duration(random.below(50000));
    if (random.one_in(20)) inject(datagram);
  };
  return box;
}

BlurLan::Box& BlurLan::host(const blur::Stage& stage) {
  Box& box = add();
  box.agent = std::make_unique<blur::Peer>(box.machine, "p" + std::to_string(boxes.size()), stage, now);
  return box;
}

BlurLan::Box& BlurLan::join(const blur::Reply& game) {
  Box& box = add();
  box.agent = std::make_unique<blur::Peer>(box.machine, "p" + std::to_string(boxes.size()), game, now);
  return box;
}

std::optional<blur::Reply> BlurLan::reply_of(Box& box) {
  std::optional<Bytes> answer;
  overheard_ = &answer;
  if (box.agent)
    box.agent->handle_datagram(Socket::kDiscovery, {}, encode(blur::Request{.slots_needed = 0}), now);
  overheard_ = nullptr;
  return answer ? std::optional(std::get<blur::Reply>(blur::parse_discovery(*answer))) : std::nullopt;
}

void BlurLan::inject(Datagram datagram) {
  const Time arrival = now + datagram.delay;
  flying_.emplace(arrival, std::move(datagram));
}

void BlurLan::deliver(const Datagram& datagram) {
  const Socket socket = datagram.to.port == blur::kPeerPort ? Socket::kPeer : Socket::kDiscovery;
  for (Box& box : boxes) {
    if (box.agent && (datagram.to.address == box.address || datagram.to.address == kLimitedBroadcast))
      box.agent->handle_datagram(socket, datagram.from, datagram.data, now);
  }
}

void BlurLan::run_for(Duration duration) {
  const Time end = now + duration;
  for (size_t steps_at_once = 0; steps_at_once < 1000; ++steps_at_once) {
    while (!flying_.empty() && flying_.begin()->first <= now)
      deliver(flying_.extract(flying_.begin()).mapped());
    Time next = kNever;
    for (Box& box : boxes) {
      if (box.agent && box.agent->next_deadline() <= now) box.agent->handle_timeout(now);
      if (box.agent) next = std::min(next, box.agent->next_deadline());
    }
    next = std::min(next, flying_.empty() ? kNever : flying_.begin()->first);
    if (next > now) steps_at_once = 0;
    now = std::clamp(next, now, end);
    if (next > end) return;
  }
  throw std::logic_error("a deadline stays in the past, so a real loop would spin");
}

}  // namespace relan::test
