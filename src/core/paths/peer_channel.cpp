#include "core/paths/peer_channel.h"

namespace relan::paths {
namespace {

// An ACK joins a packet that is leaving anyway, unless the last ACK is more recent than this.
constexpr Duration kAckInterval = std::chrono::milliseconds(25);
// A path is checked when an ACK is this much later than expected.
constexpr Duration kAckSlack = std::chrono::milliseconds(40);
// A path is also checked when the peer's datagrams stop, since the cause may be a new NAT mapping of ours.
// That check is limited to one in each interval, for the sake of games that send rarely.
constexpr Duration kSilence = std::chrono::milliseconds(200);
constexpr Duration kSilenceInterval = std::chrono::seconds(2);
// After a path has failed, datagrams on the link are kept for this long, in case the link has failed too.
constexpr Duration kKeepAfterFailure = std::chrono::seconds(5);

}  // namespace

void PeerChannel::send(Parts datagram, Time now) {
  const size_t size = total_size(datagram);
  DataFrame frame{.number = next_number_++};
  ByteQueue& whole = owner_.opened;
  whole.clear();
  whole.append(datagram);
  if (!link::kHasUdp || size > kMaxFragments * kFragmentSize || (!path_ && !failed_path_)) {
    transmit(SealedType::kLinkFrames, {}, {frame.header(size).view(), whole.view()}, now);
    return;
  }
  frame.fragments = static_cast<uint8_t>(std::max<size_t>((size + kFragmentSize - 1) / kFragmentSize, 1));
  for (Reader reader(whole.view()); frame.fragment < frame.fragments; ++frame.fragment) {
    const ByteView data = reader.bytes(std::min(reader.remaining(), kFragmentSize));
    frames_.push(Writer<kMaxPacketFrames>().bytes(frame.header(data.size()).view()).bytes(data).view(), now);
  }
  if (frames_.unsent_bytes() >= kMaxUnsent) send_packets(now);
}

void PeerChannel::handle_message(const Route& route, ByteView message, Time now) {
  const SealedHeader header = SealedHeader::of(message);
  const bool over_udp = link::kHasUdp && route.kind != PathKind::kRelayTcp;
  const bool is_udp_type = header.type == SealedType::kUdpFrames || header.type == SealedType::kProbe;
  if (over_udp ? !is_udp_type : header.type != SealedType::kLinkFrames)
    return owner_.drops().add(room::Drop::kMalformedPacket);
  if (!receive_key_) return owner_.drops().add(room::Drop::kBeforeKey);
  const auto plain = open(*receive_key_, message, owner_.opened);
  if (!plain) return owner_.drops().add(room::Drop::kForged);
  crypto::ReplayWindow& window = lane_of(header.type).received;
  if (!window.accept(header.counter)) return owner_.drops().add(room::Drop::kReplayed);
  if (!over_udp) return handle_frames(*plain, /*over_udp=*/false, now);

  if (header.type == SealedType::kProbe) return handle_probe(route, *plain, now);
  if (header.counter + 1 == window.end()) highest_arrived_ = now;
  handle_frames(*plain, /*over_udp=*/true, now);
}

void PeerChannel::handle_frames(ByteView frames, bool over_udp, Time now) {
  for (Reader reader(frames); reader.remaining() > 0;) {
    const auto frame = read_frame(reader);
    if (!frame) return owner_.drops().add(room::Drop::kMalformedPacket);
    if (const auto* data = std::get_if<DataFrame>(&*frame)) {
      if (over_udp) {
        ack_owed_since_ = std::min(ack_owed_since_, now);
        silence_deadline_ = now + kSilence;
      }
      if (const auto datagram = reassembler_.handle(*data, owner_.drops())) owner_.deliver(peer_, *datagram);
    } else if (link::kHasUdp) {
      handle_ack(*std::get_if<AckFrame>(&*frame), now);
    }
  }
}

void PeerChannel::handle_ack(const AckFrame& ack, Time now) {
  if (!path_ || !path_->meter.handle_ack(ack, now)) return;
  frames_.acknowledge(ack.highest);
  finder_.confirm(now);
  unacknowledged_since_ = frames_.has_recent() ? now : kNever;
}

// Anyone can copy a probe from the wire, and send the copy from another address. So a probe's source gets
// only one answer, of the same size. The answer carries our own ping, if the route is not yet our path.
void PeerChannel::handle_probe(const Route& route, ByteView probe, Time now) {
  Reader reader(probe);
  const uint64_t ping = reader.u64();
  const uint64_t pong = reader.u64();
  const IpEndpoint observed = IpEndpoint::read(reader);
  if (!reader.ok()) return owner_.drops().add(room::Drop::kMalformedPacket);
  if (const auto answered = finder_.handle_answer(pong, now)) {
    if (answered->route.kind == PathKind::kDirect) owner_.handle_observed(observed);
    follow_finder(now);
    if (path_ && path_->route == answered->route) path_->meter.handle_probe(answered->rtt, now);
  }
  if (ping != 0) send_probe(route, pong == 0 && !(path_ && path_->route == route), ping, now);
}

void PeerChannel::send_probe(const Route& route, bool with_ping, uint64_t pong, Time now) {
  const uint64_t ping = with_ping ? owner_.random() | 1 : 0;
  if (with_ping) finder_.note_probe(ping, route, now);
  const IpEndpoint observed = pong != 0 ? route.address : IpEndpoint();
  transmit(SealedType::kProbe, route, {Writer<16>().u64(ping).u64(pong).view(), observed.encode().view()},
           now);
}

void PeerChannel::flush(Time now) {
  if (now < next_deadline()) return;
  if (now >= check_deadline()) {
    unacknowledged_since_ = kNever;
    finder_.check(path_.value().meter.rtt(), now);
  }
  if (now >= silence_deadline_) {
    silence_deadline_ = kNever;
    if (path_ && silence_checks_.try_spend(kSilenceInterval, kSilenceInterval, now))
      finder_.check(path_->meter.rtt(), now);
  }
  while (const auto route = finder_.poll_probe(owner_.probe_rate, owner_.drops(), now))
    send_probe(*route, /*with_ping=*/true, 0, now);
  follow_finder(now);
  send_packets(now);
}

// Switches to the route that the finder has selected. The datagrams that a failed path may have lost are sent
// again on the link, and once more on the next path. The peer discards the duplicates.
void PeerChannel::follow_finder(Time now) {
  const auto& selected = finder_.selected();
  if (selected ? path_ && path_->route == selected->route : !path_) return;
  unacknowledged_since_ = kNever;
  frames_.resend(now);
  if (selected) {
    path_ = std::exchange(failed_path_, std::nullopt);
    if (path_ && path_->route == selected->route) return path_->meter.resume(udp_lane_.sent);
    path_.emplace(Path{selected->route, PathMeter(udp_lane_.sent, selected->rtt, now)});
    return;
  }
  failed_path_ = std::exchange(path_, std::nullopt);
  failed_at_ = now;
  owner_.handle_path_failure(peer_, now);
}

void PeerChannel::send_packets(Time now) {
  if (!path_) {
    // While the link is down too, the failed route is the only one that might work.
    frames_.drain([&](ByteView frame) {
      const bool use_link = owner_.is_link_up() || !failed_path_;
      transmit(use_link ? SealedType::kLinkFrames : SealedType::kUdpFrames,
               use_link ? Route() : failed_path_->route, {frame}, now);
    });
    if (now >= failed_at_ + kKeepAfterFailure && owner_.is_link_up()) {
      failed_path_.reset();
      frames_.forget_recent();
    }
    // The peer's path to us may work although we have no path to the peer.
    if (now >= ack_deadline()) {
      ack_owed_since_ = kNever;
      transmit(SealedType::kLinkFrames, {}, {make_ack(now).encode().view()}, now);
    }
    return;
  }
  while (now >= std::min(frames_.next_deadline(), ack_deadline())) {
    Writer<kMaxPacketFrames> packet;
    if (now >= ack_deadline() || (ack_owed_since_ != kNever && now >= last_ack_ + kAckInterval)) {
      packet.bytes(make_ack(now).encode().view());
      ack_owed_since_ = kNever;
      last_ack_ = now;
    }
    const size_t without_data = packet.size();
    frames_.fill(packet, udp_lane_.sent, path_->meter.repeats(now), owner_.repeat_rate, now);
    if (packet.size() > without_data) unacknowledged_since_ = std::min(unacknowledged_since_, now);
    path_->meter.note_sent(now);
    if (!transmit(SealedType::kUdpFrames, path_->route, {packet.view()}, now)) {
      owner_.drops().add(room::Drop::kUdpSendFailed);
      path_->meter.pause(now);
    }
  }
}

void PeerChannel::move_to_link(Time now) {
  if (!path_) return send_packets(now);
  send_packets(now);
  frames_.resend(now);
  frames_.drain([&](ByteView frame) { transmit(SealedType::kLinkFrames, {}, {frame}, now); });
  frames_.forget_recent();
}

Time PeerChannel::next_deadline() const {
  return std::min({finder_.next_deadline(), frames_.next_deadline(), ack_deadline(), check_deadline(),
                   silence_deadline_});
}

PathStatus PeerChannel::status(Time now) const {
  if (!path_) return {};
  return {path_->route, path_->meter.rtt(), path_->meter.loss(), path_->meter.repeats(now) > 0};
}

PeerChannel::Lane& PeerChannel::lane_of(SealedType type) {
  if (type == SealedType::kProbe) return probe_lane_;
  return type == SealedType::kUdpFrames ? udp_lane_ : link_lane_;
}

bool PeerChannel::transmit(SealedType type, const Route& route, Parts plain, Time now) {
  return owner_.transmit(peer_, route, seal(send_key_, {type, lane_of(type).sent++}, plain, owner_.sealed),
                         now);
}

AckFrame PeerChannel::make_ack(Time now) const {
  AckFrame ack{.highest = udp_lane_.received.end() - 1, .delay = now - highest_arrived_};
  for (uint64_t i = 0; i < 64 && i <= ack.highest; ++i)
    ack.received |= uint64_t{udp_lane_.received.contains(ack.highest - i)} << i;
  return ack;
}

Time PeerChannel::ack_deadline() const {
  return ack_owed_since_ == kNever ? kNever : ack_owed_since_ + AckFrame::kMaxDelay;
}

Time PeerChannel::check_deadline() const {
  if (!path_ || unacknowledged_since_ == kNever) return kNever;
  return unacknowledged_since_ + path_->meter.rtt() + AckFrame::kMaxDelay + kAckSlack;
}

}  // namespace relan::paths
