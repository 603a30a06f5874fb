#include "core/paths/relay_binding.h"

namespace relan::paths {
namespace {

// Tries the first address of each IP version, so that we learn a public address of each. A proxy or a
// container may map the port, so tries both the port that the relay names and the port of the link.
std::vector<IpEndpoint> relay_targets(const IpEndpoint& advertised, const std::vector<IpEndpoint>& link) {
  std::vector<IpEndpoint> targets;
  const auto add = [&](const IpEndpoint& address) {
    if (address.is_unicast() && std::ranges::count(targets, address) == 0) targets.push_back(address);
  };
  add(advertised);
  for (const bool ipv4 : {true, false}) {
    const auto first = std::ranges::find(link, ipv4, [](const auto& one) { return one.ipv4().has_value(); });
    if (first == link.end() || !advertised.is_unspecified()) continue;
    add({first->ip, advertised.port});
    add(*first);
  }
  return targets;
}

}  // namespace

void RelayBinding::restart(const std::vector<IpEndpoint>& link_addresses, Time now) {
  // Behind a proxy or a tunnel, the relay does not know our address, and a UDP packet would reveal it.
  const bool is_hidden = !direct_ && (link_addresses.empty() || link_addresses[0].is_loopback());
  std::vector<Target> next;
  for (const IpEndpoint& address : relay_targets(offer_.address, link_addresses)) {
    if (is_hidden && !address.is_loopback()) continue;
    const auto old = std::ranges::find(targets_, address, &Target::address);
    Target& target = next.emplace_back(old == targets_.end() ? Target{address} : *old);
    if (target.binds == 1 && target.next_bind != kNever) continue;  // a round has just started
    target.binds = 0;
    target.next_bind = now;
  }
  targets_ = std::move(next);
  if (!home_ || std::ranges::count(targets_, *home_, &Target::address) > 0) return;
  home_.reset();
  is_bound_ = false;
}

void RelayBinding::keep_alive(Time now) {
  for (Target& target : targets_) {
    if (target.next_bind != kNever) continue;
    target.binds = target.observed ? 0 : kBindsPerRound - 1;
    target.next_bind = now;
  }
}

bool RelayBinding::handle_address(const IpEndpoint& from, ByteView packet, room::Drops& drops, Time now) {
  Reader reader(packet.subspan(1));
  const uint64_t counter = reader.u64();
  const auto target = std::ranges::find(targets_, from, &Target::address);
  std::array<uint8_t, room::kAddressSize - 1 - 8 - crypto::kTagSize> plain{};
  const bool is_authentic = target != targets_.end() && counter < counter_ &&
                            crypto::open(keys_.to_client, counter, {}, reader.rest(), plain);
  if (!is_authentic || !answers_.accept(counter)) {
    drops.add(is_authentic ? room::Drop::kReplayed : room::Drop::kForged);
    return false;
  }
  reader = Reader(plain);
  target->observed = IpEndpoint::read(reader);
  const uint64_t cookie = reader.u64();
  const bool is_new_cookie = std::exchange(target->cookie, cookie) != cookie;
  const bool was_home = home_ == from;
  is_pending_ = false;
  if (!home_) home_ = from;
  if (home_ == from) is_bound_ = reader.u8() != 0;
  if (home_ != from || is_bound_) {
    target->next_bind = kNever;
  } else if (is_new_cookie || !was_home) {
    target->binds = 0;
    target->next_bind = now;
  }
  return true;
}

bool RelayBinding::handle_timeout(Time now) {
  bool has_lost_target = false;
  for (Target& target : targets_) {
    if (now < target.next_bind) continue;
    if (target.binds < kBindsPerRound) {
      // The relay keeps one address for us, so only the home target gets its cookie back.
      const std::array<uint8_t, room::kBindSize - room::kUdpRequestHeader - 8 - crypto::kTagSize> padding{};
      send_request(room::UdpType::kBind, target.address,
                   {Writer<8>().u64(home_ == target.address ? target.cookie : 0).view(), padding});
      target.next_bind = now + kFirstInterval * (1 << target.binds++);
      continue;
    }
    target.next_bind = kNever;
    is_pending_ = false;
    has_lost_target |= std::exchange(target.observed, std::nullopt).has_value();
    if (home_ != target.address) continue;
    home_.reset();
    is_bound_ = false;
  }
  return has_lost_target;
}

Time RelayBinding::next_deadline() const {
  Time next = kNever;
  for (const Target& target : targets_) next = std::min(next, target.next_bind);
  return next;
}

bool RelayBinding::forward(room::Index to, ByteView message) {
  return home_ && send_request(room::UdpType::kForward, *home_, {{&to, 1}, message});
}

std::vector<IpEndpoint> RelayBinding::observed() const {
  std::vector<IpEndpoint> addresses;
  for (const Target& target : targets_) {
    if (target.observed) addresses.push_back(*target.observed);
  }
  return addresses;
}

// A request is only authenticated. What it carries is either public or already encrypted.
bool RelayBinding::send_request(room::UdpType type, const IpEndpoint& to, Parts body) {
  Writer<room::kMaxUdpPacket> packet;
  packet.u8(static_cast<uint8_t>(type)).u64(offer_.member_id).u64(counter_);
  for (const ByteView part : body) packet.bytes(part);
  std::array<uint8_t, crypto::kTagSize> tag{};
  crypto::seal(keys_.to_relay, counter_++, packet.view(), tag);
  return socket_.send(to, packet.bytes(tag).view());
}

}  // namespace relan::paths
