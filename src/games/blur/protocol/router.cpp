#include "games/blur/protocol/router.h"

namespace relan::blur {

using Kind = DtlsRouter::Event::Kind;

DtlsRouter::DtlsRouter(Options options)
    : options_(std::move(options)),
      own_id_(options_.own.id()),
      probe_secret_(random_block<28>(options_.entropy)),
      cookie_secret_(random_block<16>(options_.entropy)) {}

void DtlsRouter::connect(const CommonAddress& peer, Time now, Endpoint extra) {
  const PeerId id = peer.id();
  if (id == own_id_) return events_.push_back({Kind::kOwnIdentity, id, peer.local[0]});
  const auto [entry, is_new] = associations_.try_emplace(id, Association{id, peer, State::kProbing, extra});
  if (is_new) transmit(entry->second, now);
}

void DtlsRouter::send(PeerId peer, ByteView packet, std::optional<Variants> chosen) {
  const auto found = associations_.find(peer);
  if (found == associations_.end() || !found->second.cipher) return;
  Association& association = found->second;
  options_.send(association.endpoint, association.cipher->seal(association.peer_tag, packet, chosen));
}

void DtlsRouter::handle_datagram(Endpoint from, ByteView datagram, Time now) {
  const auto packet = parse_packet(datagram);
  if (!packet) return drops_.add(Drop::kMalformed);
  std::visit([&](const auto& parsed) { handle(from, parsed, now); }, *packet);
}

// The source of the first answer becomes the peer's endpoint, whichever address was probed.
void DtlsRouter::handle(Endpoint from, Probe probe, Time now) {
  if (!probe.is_answer) {
    if (probe.target != own_id_) return drops_.add(Drop::kOthersProbe);
    probe.is_answer = true;
    return options_.send(from, encode(probe));
  }
  if (!verify_hmac(probe.mac, probe_secret_, {probe.signed_part()})) return drops_.add(Drop::kBadProbe);
  const auto found = associations_.find(probe.target);
  if (found == associations_.end()) return drops_.add(Drop::kUnexpected);
  Association& association = found->second;
  if (association.state == State::kProbing) {
    if (find_by_endpoint(from) != nullptr) return drops_.add(Drop::kIdentityTaken);
    association.endpoint = from;
    association.own_tag = make_tag();
    enter(association, State::kAwaitsInitAck, Init{association.own_tag, options_.session.id}, now);
  }
  events_.push_back({Kind::kProbeAnswered, association.id, probe.destination});
}

void DtlsRouter::handle(Endpoint from, const DataPacket& data, Time now) {
  Association* association = find_by_endpoint(from);
  if (association == nullptr || !association->cipher) return drops_.add(Drop::kUnexpected);
  auto opened = association->cipher->open(association->own_tag, data);
  if (const Drop* why = std::get_if<Drop>(&opened)) return drops_.add(*why);
  association->deadline = now + kReceiveTimeout;
  events_.push_back({Kind::kPacket, association->id, from, std::get<Bytes>(std::move(opened))});
}

void DtlsRouter::enter(Association& association, State state, const PeerPacket& packet, Time now) {
  association.state = state;
  association.last_packet = encode(packet);
  association.transmissions = 0;
  transmit(association, now);
}

void DtlsRouter::transmit(Association& association, Time now) {
  ++association.transmissions;
  association.deadline = now + (association.state == State::kProbing ? kProbeInterval : kResendInterval);
  if (association.state != State::kProbing)
    return options_.send(association.endpoint, association.last_packet);
  std::vector<Endpoint> targets = association.address.endpoints();
  if (is_set(association.endpoint) && std::ranges::count(targets, association.endpoint) == 0)
    targets.push_back(association.endpoint);
  for (const Endpoint to : targets) {
    Probe probe{.target = association.id, .source = options_.own.local[0], .destination = to};
    probe.mac = block_of<10>(hmac_sha1(probe_secret_, {probe.signed_part()}));
    options_.send(to, encode(probe));
  }
}

void DtlsRouter::handle_timeout(Time now) {
  for (auto next = associations_.begin(); next != associations_.end();) {
    Association& association = next++->second;
    const State state = association.state;
    if (now < association.deadline) continue;
    if (state == State::kEstablished) {
      end(association, Kind::kReceiveTimeout);
    } else if (association.transmissions < (state == State::kProbing ? kProbeRounds : kMaxTransmissions)) {
      if (state == State::kProbing)
        events_.push_back({Kind::kProbeRepeated, association.id, association.address.local[0]});
      transmit(association, now);
    } else if (state == State::kProbing) {
      end(association, Kind::kUnreachable);
    } else {
      end(association, state == State::kAwaitsInitAck ? Kind::kInitUnanswered : Kind::kCookieUnanswered);
    }
  }
}

void DtlsRouter::end(const Association& association, Kind why) {
  const PeerId id = association.id;
  const Endpoint endpoint = why == Kind::kUnreachable ? association.address.local[0] : association.endpoint;
  events_.push_back({why, id, endpoint});
  associations_.erase(id);
}

DtlsRouter::Association* DtlsRouter::find_by_endpoint(Endpoint endpoint) {
  for (auto& [id, association] : associations_) {
    if (association.state != State::kProbing && association.endpoint == endpoint) return &association;
  }
  return nullptr;
}

Time DtlsRouter::next_deadline() const {
  Time next = events_.empty() ? kNever : Time();
  for (const auto& [id, association] : associations_) next = std::min(next, association.deadline);
  return next;
}

// Skips the events of peers that were disconnected after the event was queued.
std::optional<DtlsRouter::Event> DtlsRouter::poll_event() {
  while (!events_.empty()) {
    Event event = std::move(events_.front());
    events_.pop_front();
    if (event.is_end() || associations_.contains(event.peer)) return event;
  }
  return std::nullopt;
}

std::string_view describe(Kind kind) {
  switch (kind) {
    case Kind::kProbeRepeated: return "the probes timed out; trying again";
    case Kind::kProbeAnswered: return "it answered a probe";
    case Kind::kEstablished: return "DTLS established";
    case Kind::kPacket: return "it sent Data";
    case Kind::kOwnIdentity: return "it has this machine's identity, which would be a loopback association";
    case Kind::kUnreachable: return "none of its addresses answered a probe";
    case Kind::kInitUnanswered: return "Init was sent six times, with no answer";
    case Kind::kCookieUnanswered: return "CookieEcho was sent six times, with no answer";
    case Kind::kStaleSession: return "it does not know the security ID";
    case Kind::kReceiveTimeout: break;
  }
  return "DTLS receive timeout; closing";
}

}  // namespace relan::blur
