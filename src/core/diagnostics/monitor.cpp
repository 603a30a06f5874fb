#include "core/diagnostics/monitor.h"

#include "core/bytes/reader.h"

namespace relan::diagnostics {
namespace {

constexpr Duration kSecond = std::chrono::seconds(1);

void count(Monitor::Meter& meter, const PacketInfo& seen) {
  Monitor::Traffic& total = meter.total[seen.is_ours ? 1 : 0];
  ++total.packets;
  total.bytes += seen.data.size();
}

void roll(Monitor::Meter& meter, Duration elapsed) {
  const auto rate = [&](uint64_t added) {
    return static_cast<uint64_t>((static_cast<int64_t>(added) * kSecond + elapsed / 2) / elapsed);
  };
  for (size_t way = 0; way < meter.total.size(); ++way) {
    meter.per_second[way] = {rate(meter.total[way].packets - meter.earlier[way].packets),
                             rate(meter.total[way].bytes - meter.earlier[way].bytes)};
  }
  meter.earlier = meter.total;
}

}  // namespace

Monitor::Monitor(lan::LanNode& node, std::function<void(const Hint&)> on_hint,
                 std::function<void(const PacketInfo&, Time)> record)
    : transport_(node.transport()),
      stack_(node.stack()),
      record_(std::move(record)),
      advisor_(std::move(on_hint)) {
  stack_.set_watcher([this](Ipv4 from, const lan::Frame& frame, ByteView body, Time now) {
    if (const auto seen = PacketInfo::of(from, from == stack_.address(), frame, body)) see(*seen, now);
  });
}

void Monitor::see(const PacketInfo& seen, Time now) {
  if (seen.protocol == PacketInfo::Protocol::kEcho && lan::is_probe(seen.data))
    return handle_answer(seen, now);
  if (record_) record_(seen, now);
  advisor_.see(seen, has_company(), now);
  count(meter_, seen);
  const Ipv4 other = seen.is_ours ? seen.to.address : seen.from.address;
  if (!lan::index_of(other)) return;
  Member& member = members_[other];
  count(member.meter, seen);
  member.active_until = now + kIdleAfter;
  next_probe_ = std::min(next_probe_, now + kProbeInterval);
}

void Monitor::handle_answer(const PacketInfo& seen, Time now) {
  const auto found = probes_.find(Reader(seen.data).u32());
  if (seen.kind != lan::Kind::kEchoReply || found == probes_.end() || found->second.to != seen.from.address)
    return;
  members_[seen.from.address].round_trips.add(now - found->second.sent);
  probes_.erase(found);
}

// A stock peer answers only while its game runs its loop.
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
  // An outage has a line of its own, and is no loss.
  std::erase_if(probes_, [&](const auto& probe) { return !can_probe(probe.second.to); });
  if (now - last_tick_ >= kSecond) tick(now);
}

void Monitor::note_loss(const Probe& lost) {
  Member& member = members_[lost.to];
  member.round_trips.add(std::nullopt);
  if (lost.sent < member.last_spell + 2 * kSecond) return;
  member.spells = lost.sent < member.last_spell + 30 * kSecond ? member.spells + 1 : 1;
  member.last_spell = lost.sent;
}

void Monitor::tick(Time now) {
  const Duration elapsed = now - std::exchange(last_tick_, now);
  for (; !probes_.empty() && now >= probes_.begin()->second.sent + kProbePatience;
       probes_.erase(probes_.begin()))
    note_loss(probes_.begin()->second);
  std::erase_if(members_, [&](const auto& member) {
    return !stack_.directory().entries().contains(lan::index_of(member.first).value());
  });
  roll(meter_, elapsed);
  for (auto& [address, member] : members_) {
    roll(member.meter, elapsed);
    advisor_.judge_member(address, member.round_trips, member.spells, relay_);
  }
  advisor_.judge_relay(relay_);
}

Time Monitor::next_deadline() const { return std::min({next_ping_, next_probe_, advisor_.next_deadline()}); }

}  // namespace relan::diagnostics
