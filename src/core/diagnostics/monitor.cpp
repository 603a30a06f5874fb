#include "core/diagnostics/monitor.h"

#include "core/bytes/reader.h"

namespace relan::diagnostics {
namespace {

constexpr Duration kSecond = std::chrono::seconds(1);

void count(Monitor::Meter& meter, const PacketInfo& packet) {
  Monitor::Traffic& total = meter.total[packet.outbound ? 1 : 0];
  ++total.packets;
  total.bytes += packet.data.size();
}

void update_rates(Monitor::Meter& meter, Duration elapsed) {
  const auto rate = [&](uint64_t added) {
    return static_cast<uint64_t>((static_cast<int64_t>(added) * kSecond + elapsed / 2) / elapsed);
  };
  for (size_t direction = 0; direction < meter.total.size(); ++direction) {
    meter.per_second[direction] = {rate(meter.total[direction].packets - meter.previous[direction].packets),
                                   rate(meter.total[direction].bytes - meter.previous[direction].bytes)};
  }
  meter.previous = meter.total;
}

}  // namespace

Monitor::Monitor(lan::LanNode& node, std::function<void(const Hint&)> on_hint,
                 std::function<void(const PacketInfo&, Time)> record)
    : transport_(node.transport()),
      stack_(node.stack()),
      record_(std::move(record)),
      advisor_(std::move(on_hint)) {
  stack_.set_watcher([this](Ipv4 from, const lan::Frame& frame, ByteView body, Time now) {
    if (const auto packet = PacketInfo::of(from, from == stack_.address(), frame, body))
      observe(*packet, now);
  });
}

void Monitor::observe(const PacketInfo& packet, Time now) {
  if (packet.protocol == PacketInfo::Protocol::kEcho && lan::is_probe(packet.data))
    return handle_probe_reply(packet, now);
  if (record_) record_(packet, now);
  advisor_.observe(packet, has_peers(), now);
  count(meter_, packet);
  const Ipv4 other = packet.outbound ? packet.to.address : packet.from.address;
  if (!lan::index_of(other)) return;
  Member& member = members_[other];
  count(member.meter, packet);
  member.active_until = now + kIdleAfter;
  next_probe_ = std::min(next_probe_, now + kProbeInterval);
}

void Monitor::handle_probe_reply(const PacketInfo& packet, Time now) {
  const auto found = probes_.find(Reader(packet.data).u32());
  if (packet.kind != lan::Kind::kEchoReply || found == probes_.end() ||
      found->second.to != packet.from.address)
    return;
  members_[packet.from.address].round_trips.add(now - found->second.sent);
  probes_.erase(found);
}

// Only peers that sent relan's hello frame are probed. Other clients answer only while their game polls.
bool Monitor::can_probe(Ipv4 address) const {
  const auto& entries = stack_.directory().entries();
  const auto found = entries.find(lan::index_of(address).value());
  return found != entries.end() && !found->second.name.empty() && !found->second.away &&
         !transport_.failure();
}

void Monitor::probe(Ipv4 address, Time now) {
  members_[address].probed = now;
  probes_[++last_probe_] = {address, now};
  stack_.send_echo(address, Writer<32>().u32(last_probe_).bytes(bytes_of(lan::kProbeMark)).view(), now);
}

void Monitor::probe_everyone(Time now) {
  for (const auto& [index, entry] : stack_.directory().entries()) {
    const Ipv4 address = lan::address_of(index);
    if (index < lan::kMaxMembers && can_probe(address) && now >= members_[address].probed + kSecond / 2)
      probe(address, now);
  }
}

void Monitor::probe_next(Time now) {
  std::optional<std::pair<Time, Ipv4>> longest_ago;
  for (const auto& [address, member] : members_) {
    const std::pair candidate(member.probed, address);
    if (now < member.active_until && can_probe(address))
      longest_ago = std::min(longest_ago.value_or(candidate), candidate);
  }
  next_probe_ = longest_ago ? now + kProbeInterval : kNever;
  if (longest_ago) probe(longest_ago->second, now);
}

void Monitor::run(Time now) {
  if (const auto sample = transport_.take_relay_rtt()) relay_.add(sample);
  if (now < next_deadline()) return;
  advisor_.handle_timeout(now);
  if (now >= next_probe_) probe_next(now);
  if (now < next_ping_) return;
  next_ping_ = now + kPingInterval;
  transport_.ping_relay();
  // An outage is reported separately, and must not count as loss.
  std::erase_if(probes_, [&](const auto& probe) { return !can_probe(probe.second.to); });
  if (now - last_tick_ >= kSecond) tick(now);
}

void Monitor::record_loss(const Probe& lost) {
  Member& member = members_[lost.to];
  member.round_trips.add(std::nullopt);
  // Losses within 2 s are one burst. The count of bursts restarts after 30 s without one.
  if (lost.sent < member.last_burst + 2 * kSecond) return;
  member.loss_bursts = lost.sent < member.last_burst + 30 * kSecond ? member.loss_bursts + 1 : 1;
  member.last_burst = lost.sent;
}

void Monitor::tick(Time now) {
  const Duration elapsed = now - std::exchange(last_tick_, now);
  for (; !probes_.empty() && now >= probes_.begin()->second.sent + kProbeTimeout;
       probes_.erase(probes_.begin()))
    record_loss(probes_.begin()->second);
  std::erase_if(members_, [&](const auto& member) {
    return !stack_.directory().entries().contains(lan::index_of(member.first).value());
  });
  update_rates(meter_, elapsed);
  for (auto& [address, member] : members_) {
    update_rates(member.meter, elapsed);
    advisor_.check_peer(address, member.round_trips, member.loss_bursts, relay_);
  }
  advisor_.check_relay(relay_);
}

}  // namespace relan::diagnostics
