// JoinDoctor's steps after discovery: version, probes, handshake, session, and mesh (reaching each player).
#include "games/blur/protocol/doctor.h"

namespace relan::blur {

void JoinDoctor::handle_datagram(SocketKind socket, Endpoint from, ByteView datagram, Time now) {
  if (socket == SocketKind::kDiscovery && step_ == Step::kSearching) handle_reply(from, datagram, now);
  if (socket == SocketKind::kDiscovery || !attempt_) return;
  attempt_->router.handle_datagram(from, datagram, now);
  drain_events(now);
}

void JoinDoctor::handle_timeout(Time now) {
  if (now >= next_search_) search(now);
  if (step_ == Step::kSearching && now >= deadline_) {
    report_discovery();
    try_next_game(now);
  }
  if (attempt_) attempt_->router.handle_timeout(now);
  drain_events(now);
}

Time JoinDoctor::next_deadline() const {
  const bool waits_for_router = step_ == Step::kMeshing || (step_ == Step::kConnecting && !attempt_->outcome);
  return std::min({waits_for_router ? kNever : deadline_, next_search_,
                   attempt_ ? attempt_->router.next_deadline() : kNever});
}

// Unlike Blur, also probes the reply's source address, to detect a NAT or an unadvertised adapter.
void JoinDoctor::try_next_game(Time now) {
  attempt_.reset();
  step_ = games_.empty() ? Step::kDone : Step::kConnecting;
  deadline_ = games_.empty() ? kNever : now + kProbeTime;
  if (games_.empty()) return;
  const LanBrowser::Listing game = games_.front();
  games_.pop_front();
  const auto problem = version_problem(game.reply);
  const std::string name = game.reply.display_name();
  if (problem) fail("version", name + ": " + *problem + ". Install the same patch on both machines.");
  if (!problem) pass("version", name + " has the usual network and playlist versions");
  attempt_.emplace(Attempt{game, game.reply.address.id(), DtlsRouter(context_, game.reply.key)});
  // Blur on this machine would bind kPeerPort, so Blur's PeerId can differ from the doctor's.
  CommonAddress blur_address = context_.address;
  blur_address.local[0].port = kPeerPort;
  const bool is_local = std::ranges::count(blur_address.local, game.from.address, &Endpoint::address) > 0;
  if (!is_local && blur_address.id() == attempt_->host) attempt_->outcome = Kind::kOwnIdentity;
  if (!attempt_->outcome)
    attempt_->router.connect(game.reply.address, now, {game.from.address, game.reply.address.local[0].port});
}

void JoinDoctor::drain_events(Time now) {
  while (attempt_) {
    if (const auto event = attempt_->router.poll_event()) {
      handle_event(*event, now);
    } else if (step_ == Step::kConnecting && attempt_->outcome && now >= deadline_) {
      report_connection(now);
    } else if (step_ == Step::kQuerying && now >= deadline_) {
      query(now);
    } else if (step_ == Step::kMeshing && attempt_->pending_players.empty()) {
      if (attempt_->is_mesh_complete) pass("mesh", "every player can be reached");
      try_next_game(now);
    } else {
      return;
    }
  }
}

void JoinDoctor::handle_event(const DtlsRouter::Event& event, Time now) {
  Attempt& attempt = *attempt_;
  const bool is_outcome = event.is_end() || event.kind == Kind::kEstablished;
  if (event.peer == attempt.host && step_ != Step::kMeshing) {
    if (event.kind == Kind::kProbeAnswered) attempt.answered.insert(event.endpoint);
    if (is_outcome && !attempt.outcome) attempt.outcome = event.kind;
    if (event.kind == Kind::kPacket) handle_packet(Fragment::parse(event.packet).value(), now);
  } else if (is_outcome && attempt.pending_players.contains(event.peer)) {
    const Racer player = attempt.pending_players.extract(event.peer).mapped();
    if (!event.is_end()) return;
    attempt.is_mesh_complete = false;
    fail("mesh", "unable to connect to all players in the game. For " + player.name + " at " +
                     to_string(player.address) + ", " + std::string(describe(event.kind)) +
                     ". Every pair of players needs UDP 3074 open both ways.");
  }
}

// Returns whether any address answered.
bool JoinDoctor::report_probes() {
  const Attempt& attempt = *attempt_;
  const LanReply& reply = attempt.game.reply;
  bool is_reachable = false;
  for (const Endpoint endpoint : reply.address.endpoints()) {
    const bool answered = attempt.answered.contains(endpoint);
    is_reachable = is_reachable || answered;
    if (!attempt.answered.empty())
      pass("probe", to_string(endpoint) + (answered ? " answers" : " does not answer"));
  }
  if (is_reachable) return true;
  const std::string source = to_string(attempt.game.from.address);
  if (!attempt.answered.empty() && !is_set(reply.address.local.back())) {
    fail("probe",
         "the host answers at " + source +
             ", and not at what it advertises. It is behind a NAT, as in a virtual machine or a container. "
             "Bridge its adapter, or play under 'relan host' and 'relan join'.");
  } else if (!attempt.answered.empty()) {
    fail("probe", "the host answers at " + source +
                      ", which is not among the three addresses that it advertises. On the "
                      "host, disable a VPN or virtual adapter that has pushed it out, and host again.");
  } else if (LittleReader(reply.player_id).u32() != attempt.host) {
    fail("probe",
         "no probe is answered, and the host's player ID is not the hash of its first address. Something has "
         "rewritten that address on its way, so the host takes the probes for someone else's.");
  } else {
    fail("probe", "no probe is answered at " + to_string(reply.address) + ", though discovery works. UDP " +
                      std::to_string(reply.address.local[0].port) +
                      " is blocked: allow it in the firewall of " + source + ", and in this machine's.");
  }
  return !attempt.answered.empty();
}

void JoinDoctor::report_connection(Time now) {
  const Kind outcome = attempt_->outcome.value();
  const std::string what(describe(outcome));
  if (outcome == Kind::kOwnIdentity) {
    fail("identity",
         "both machines have " + to_string(attempt_->game.reply.address.local[0]) +
             " as their first address, and so one identity. The game refuses that as a loopback association. "
             "Disable that adapter on one of them, or give it another address.");
  } else if (!report_probes()) {
    return try_next_game(now);
  } else if (outcome == Kind::kEstablished) {
    pass("handshake", what);
    step_ = Step::kQuerying;
    return;
  } else if (outcome == Kind::kStaleSession) {
    fail("handshake", "the security ID is stale, since the host has started a new session. Search again.");
  } else if (outcome == Kind::kInitUnanswered) {
    fail("handshake", what + ". The way back is blocked: check what filters UDP between the two machines.");
  } else {
    fail("handshake",
         what +
             ". The cookie fails if a NAT or a second adapter has changed our source address, or if a player "
             "there has this machine's identity. Otherwise larger packets are blocked.");
  }
  try_next_game(now);
}

void JoinDoctor::query(Time now) {
  Attempt& attempt = *attempt_;
  if (attempt.queries < 2 * Variants::kCount) {
    const auto number = static_cast<uint8_t>(attempt.queries++ / 2);
    attempt.router.send(attempt.host, ReliableChannel::unreliable(MessageId::kWhoHosts),
                        Variants::numbered(attempt.variant_roster ? 0 : number));
    deadline_ = now + kQueryInterval;
  } else if (attempt.variant_roster) {
    fail("session", "the host uses variants " + attempt.host_variants->name() +
                        ", and ignores Data from a peer that sends " + Variants().name() +
                        ". Run the same build on both machines.");
    connect_to_players(*attempt.variant_roster, now);
  } else {
    report_silence();
    try_next_game(now);
  }
}

void JoinDoctor::report_silence() {
  const Drops& drops = attempt_->router.drops();
  if (attempt_->host_variants) {
    pass("session",
         "the host sends Data with variants " + attempt_->host_variants->name() + ", and is none of relan's");
  } else if (drops[Drop::kBadMac] + drops[Drop::kBadFragment] > 0) {
    fail(
        "session",
        "the host's Data fits no known variant of key, MAC or transform, so ours is ignored too. The network "
        "is sound. Please report this, with a capture.");
  } else {
    fail("session",
         "silence above DTLS: the network is sound, and the fault is in the game's own layer. Remove any "
         "patch of its scripts. A real Blur is expected to be silent here, since relan does not know its "
         "messages.");
  }
}

void JoinDoctor::handle_packet(const Fragment& fragment, Time now) {
  Attempt& attempt = *attempt_;
  attempt.host_variants = attempt.router.variants_of(attempt.host);
  if (step_ != Step::kQuerying || static_cast<MessageId>(fragment.type) != MessageId::kRoster) return;
  const auto roster = RaceRoster::parse(fragment.payload);
  if (!roster) return;
  if (*attempt.host_variants != Variants() && !attempt.variant_roster) {
    // Pause before the retry, so that answers still in flight are not attributed to the new queries.
    attempt.variant_roster = roster;
    attempt.queries = 0;
    deadline_ = now + kProbeTime;
  } else if (attempt.queries > 0) {
    pass("session", "the host answers above DTLS");
    connect_to_players(*roster, now);
  }
}

void JoinDoctor::connect_to_players(const RaceRoster& roster, Time now) {
  step_ = Step::kMeshing;
  for (const Racer& player : roster.players) {
    if (player.id == attempt_->host) continue;
    attempt_->pending_players.emplace(player.id, player);
    attempt_->router.connect(player.address, now);
  }
}

}  // namespace relan::blur
