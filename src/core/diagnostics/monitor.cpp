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
  if (!lan::index_of(other)) {
    if (has_relayed_peer_) note_relay_use(now);
    return;
  }
  const bool is_direct = path_to(other, now) == paths::PathKind::kDirect;
  if (packet.is_stream() || !is_direct) note_relay_use(now);
  Member& member = members_[other];
  count(member.meter, packet);
  // A probe on a direct path says nothing about a stream, and would make the stream yield to it.
  if (packet.is_stream() && is_direct) return;
  member.active_until = now + kIdleAfter;
  next_probe_ = std::min(next_probe_, now + kProbeInterval);
}

void Monitor::note_relay_use(Time now) {
  if (now >= relay_use_end_ + kIdleAfter) relay_use_start_ = now;
  relay_use_end_ = now;
  watch_relay(now);
}

void Monitor::watch_relay(Time now) {
  // The samples of an idle time are far apart, so keep only those that are as recent as they otherwise are.
  if (now >= watch_relay_until_) relay_.keep_latest(RoundTrips::kKept * kPingInterval / kIdlePingInterval);
  watch_relay_until_ = now + kIdleAfter;
}

void Monitor::ping_relay(Time now) {
  last_ping_ = now;
  transport_.ping_relay();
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
bool Monitor::can_probe(Ipv4 address, Time now) const {
  const auto& entries = stack_.directory().entries();
  const auto found = entries.find(lan::index_of(address).value());
  if (found == entries.end() || found->second.name.empty()) return false;
  return (!found->second.away && !transport_.failure()) || path_to(address, now) == paths::PathKind::kDirect;
}

paths::PathKind Monitor::path_to(Ipv4 address, Time now) const {
  return transport_.path_to(lan::index_of(address).value(), now).route.kind;
}

// What was measured on one path says nothing about the next.
void Monitor::follow_path(Ipv4 address, Member& member, Time now) {
  const paths::PathKind path = path_to(address, now);
  if (std::exchange(member.path, path) == path) return;
  member.round_trips = {};
  std::erase_if(probes_, [&](const auto& probe) { return probe.second.to == address; });
}

void Monitor::probe(Ipv4 address, Time now) {
  Member& member = members_[address];
  follow_path(address, member, now);
  member.probed = now;
  probes_[++last_probe_] = {address, now};
  stack_.send_echo(address, Writer<32>().u32(last_probe_).bytes(bytes_of(lan::kProbeMark)).view(), now);
}

void Monitor::measure_for_status(Time now) {
  if (now >= watch_relay_until_) {
    catch_up_pings_ = kCatchUpPings;
    ping_relay(now);
  }
  watch_relay(now);
  probe_everyone(kSecond / 2, now);
}

void Monitor::probe_everyone(Duration spacing, Time now) {
  for (const auto& [index, entry] : stack_.directory().entries()) {
    const Ipv4 address = lan::address_of(index);
    if (index < lan::kMaxMembers && can_probe(address, now) && now >= members_[address].probed + spacing)
      probe(address, now);
  }
}

void Monitor::probe_next(Time now) {
  std::optional<std::pair<Time, Ipv4>> longest_ago;
  for (const auto& [address, member] : members_) {
    const std::pair candidate(member.probed, address);
    if (now < member.active_until && can_probe(address, now))
      longest_ago = std::min(longest_ago.value_or(candidate), candidate);
  }
  next_probe_ = longest_ago ? now + kProbeInterval : kNever;
  if (longest_ago) probe(longest_ago->second, now);
}

void Monitor::run(Time now) {
  if (const auto sample = transport_.take_relay_rtt()) {
    relay_.add(sample);
    if (catch_up_pings_ > 0) {
      --catch_up_pings_;
      ping_relay(now);
    }
  }
  if (now < next_deadline()) return;
  advisor_.handle_timeout(now);
  if (now >= next_probe_) probe_next(now);
  if (now < next_check_) return;
  next_check_ = now + kPingInterval;
  if (now < watch_relay_until_ || now >= last_ping_ + kIdlePingInterval) ping_relay(now);
  // An outage is reported separately, and must not count as loss.
  std::erase_if(probes_, [&](const auto& probe) { return !can_probe(probe.second.to, now); });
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

void Monitor::expire_probes(Time sent_by) {
  for (; !probes_.empty() && probes_.begin()->second.sent <= sent_by; probes_.erase(probes_.begin()))
    record_loss(probes_.begin()->second);
}

void Monitor::tick(Time now) {
  const Duration elapsed = now - std::exchange(last_tick_, now);
  expire_probes(now - kProbeTimeout);
  std::erase_if(members_, [&](const auto& member) {
    return !stack_.directory().entries().contains(lan::index_of(member.first).value());
  });
  update_rates(meter_, elapsed);
  for (auto& [address, member] : members_) {
    update_rates(member.meter, elapsed);
    follow_path(address, member, now);
    advisor_.check_loss(address, member.round_trips, member.loss_bursts);
    if (member.path == paths::PathKind::kDirect) {
      advisor_.check_direct_peer(address, member.round_trips);
    } else {
      advisor_.check_relayed_peer(address, member.round_trips, relay_);
    }
  }
  has_relayed_peer_ = std::ranges::any_of(stack_.directory().entries(), [&](const auto& entry) {
    return path_to(lan::address_of(entry.first), now) != paths::PathKind::kDirect;
  });
  const bool uses_relay =
      now < relay_use_end_ + kIdleAfter && relay_use_end_ - relay_use_start_ >= kMinRelayUse;
  if (uses_relay || !transport_.is_keyed()) advisor_.check_relay(relay_);
}

}  // namespace relan::diagnostics
