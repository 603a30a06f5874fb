// Why a game that is listed could not be joined.
#include "games/blur/protocol/doctor.h"

namespace relan::blur {

void Doctor::handle_datagram(Socket socket, Endpoint from, ByteView datagram, Time now) {
  if (socket == Socket::kDiscovery && step_ == Step::kSearching) handle_reply(from, datagram, now);
  if (socket == Socket::kDiscovery || !visit_) return;
  visit_->router.handle_datagram(from, datagram, now);
  settle(now);
}

void Doctor::handle_timeout(Time now) {
  if (now >= next_search_) search(now);
  if (step_ == Step::kSearching && now >= due_) {
    judge_discovery();
    visit_next(now);
  }
  if (visit_) visit_->router.handle_timeout(now);
  settle(now);
}

Time Doctor::next_deadline() const {
  const bool waits_for_router = step_ == Step::kMeshing || (step_ == Step::kConnecting && !visit_->outcome);
  return std::min(
      {waits_for_router ? kNever : due_, next_search_, visit_ ? visit_->router.next_deadline() : kNever});
}

// The reply's source is probed too, since the game would not think of that.
void Doctor::visit_next(Time now) {
  visit_.reset();
  step_ = games_.empty() ? Step::kDone : Step::kConnecting;
  due_ = games_.empty() ? kNever : now + kProbeTime;
  if (games_.empty()) return;
  const Browser::Listing game = games_.front();
  games_.pop_front();
  const auto problem = version_problem(game.reply);
  say("version", problem.has_value(),
      game.reply.shown_name() + (problem ? ": " + *problem + ". Install the same patch on both machines."
                                         : " has the usual network and playlist versions"));
  const auto send = [this](Endpoint to, ByteView datagram) { machine_.send(Socket::kPeer, to, datagram); };
  visit_.emplace(Visit{game, game.reply.address.id(),
                       Router({machine_.address, game.reply.key, machine_.entropy, send})});
  // If the game runs here it has the usual port, and so another identity than ours.
  CommonAddress games = machine_.address;
  games.local[0].port = kPeerPort;
  const bool is_here = std::ranges::count(games.local, game.from.address, &Endpoint::address) > 0;
  if (!is_here && games.id() == visit_->host) visit_->outcome = Kind::kOwnIdentity;
  if (!visit_->outcome)
    visit_->router.connect(game.reply.address, now, {game.from.address, game.reply.address.local[0].port});
}

void Doctor::settle(Time now) {
  while (visit_) {
    if (const auto event = visit_->router.poll_event()) {
      handle_event(*event, now);
    } else if (step_ == Step::kConnecting && visit_->outcome && now >= due_) {
      judge_connection(now);
    } else if (step_ == Step::kAsking && now >= due_) {
      ask(now);
    } else if (step_ == Step::kMeshing && visit_->unmet.empty()) {
      if (visit_->is_mesh_whole) say("mesh", false, "every player can be reached");
      visit_next(now);
    } else {
      return;
    }
  }
}

void Doctor::handle_event(const Router::Event& event, Time now) {
  Visit& visit = *visit_;
  const bool is_outcome = event.is_end() || event.kind == Kind::kEstablished;
  if (event.peer == visit.host && step_ != Step::kMeshing) {
    if (event.kind == Kind::kProbeAnswered) visit.answered.insert(event.endpoint);
    if (is_outcome && !visit.outcome) visit.outcome = event.kind;
    if (event.kind == Kind::kPacket) handle_packet(Fragment::parse(event.packet).value(), now);
  } else if (is_outcome && visit.unmet.contains(event.peer)) {
    const Player player = visit.unmet.extract(event.peer).mapped();
    if (!event.is_end()) return;
    visit.is_mesh_whole = false;
    say("mesh", true,
        "unable to connect to all players in the game. For " + player.name + " at " +
            to_string(player.address) + ", " + std::string(describe(event.kind)) +
            ". Every pair of players needs UDP 3074 open both ways.");
  }
}

// Gives whether any address answered.
bool Doctor::judge_probes() {
  const Visit& visit = *visit_;
  const Reply& reply = visit.game.reply;
  const std::vector<Endpoint> advertised = reply.address.endpoints();
  bool is_reachable = false;
  for (const Endpoint endpoint : advertised) {
    const bool answered = visit.answered.contains(endpoint);
    is_reachable = is_reachable || answered;
    if (!visit.answered.empty())
      say("probe", false, relan::to_string(endpoint) + (answered ? " answers" : " does not answer"));
  }
  if (is_reachable) return true;
  const std::string source = relan::to_string(visit.game.from.address);
  if (!visit.answered.empty() && !is_set(reply.address.local.back())) {
    say("probe", true,
        "the host answers at " + source +
            ", and not at what it advertises. It is behind a NAT, as in a virtual machine or a container. "
            "Bridge its adapter, or play under 'relan host' and 'relan join'.");
  } else if (!visit.answered.empty()) {
    say("probe", true,
        "the host answers at " + source +
            ", which is not among the three addresses that it advertises. On the "
            "host, disable a VPN or virtual adapter that has pushed it out, and host again.");
  } else if (LittleReader(reply.player_id).u32() != visit.host) {
    say("probe", true,
        "no probe is answered, and the host's player ID is not the hash of its first address. Something has "
        "rewritten that address on its way, so the host takes the probes for someone else's.");
  } else {
    say("probe", true,
        "no probe is answered at " + to_string(reply.address) + ", though discovery works. UDP " +
            std::to_string(reply.address.local[0].port) + " is blocked: allow it in the firewall of " +
            source + ", and in this machine's.");
  }
  return !visit.answered.empty();
}

void Doctor::judge_connection(Time now) {
  const Kind outcome = visit_->outcome.value();
  const std::string what(describe(outcome));
  if (outcome == Kind::kOwnIdentity) {
    say("identity", true,
        "both machines have " + relan::to_string(visit_->game.reply.address.local[0]) +
            " as their first address, and so one identity. The game refuses that as a loopback association. "
            "Disable that adapter on one of them, or give it another address.");
  } else if (!judge_probes()) {
    return visit_next(now);
  } else if (outcome == Kind::kEstablished) {
    say("handshake", false, what);
    step_ = Step::kAsking;
    return;
  } else if (outcome == Kind::kStaleSession) {
    say("handshake", true,
        "the security ID is stale, since the host has started a new session. Search again.");
  } else if (outcome == Kind::kInitUnanswered) {
    say("handshake", true,
        what + ". The way back is blocked: check what filters UDP between the two machines.");
  } else {
    say("handshake", true,
        what +
            ". The cookie fails if a NAT or a second adapter has changed our source address, or if a player "
            "there has this machine's identity. Otherwise larger packets are blocked.");
  }
  visit_next(now);
}

void Doctor::ask(Time now) {
  Visit& visit = *visit_;
  if (visit.questions < 2 * Variants::kCount) {
    const auto number = static_cast<uint8_t>(visit.questions++ / 2);
    visit.router.send(visit.host, ReliableChannel::unreliable(Type::kWhoHosts),
                      Variants::numbered(visit.late_answer ? 0 : number));
    due_ = now + kQuestionInterval;
  } else if (visit.late_answer) {
    say("session", true,
        "the host uses variants " + visit.heard->name() + ", and ignores Data from a peer that sends " +
            Variants().name() + ". Run the same build on both machines.");
    meet(*visit.late_answer, now);
  } else {
    judge_silence();
    visit_next(now);
  }
}

void Doctor::judge_silence() {
  const Drops& drops = visit_->router.drops();
  if (visit_->heard) {
    say("session", false,
        "the host sends Data with variants " + visit_->heard->name() + ", and is none of relan's");
  } else if (drops[Drop::kBadMac] + drops[Drop::kBadFragment] > 0) {
    say("session", true,
        "the host's Data fits no known variant of key, MAC or transform, so ours is ignored too. The network "
        "is "
        "sound. Please report this, with a capture.");
  } else {
    say("session", true,
        "silence above DTLS: the network is sound, and the fault is in the game's own layer. Remove any "
        "patch of "
        "its scripts. A real Blur is expected to be silent here, since relan does not know its messages.");
  }
}

void Doctor::handle_packet(const Fragment& fragment, Time now) {
  Visit& visit = *visit_;
  visit.heard = visit.router.variants_of(visit.host);
  const bool is_roster = step_ == Step::kAsking && static_cast<Type>(fragment.type) == Type::kRoster;
  const auto roster = is_roster ? Roster::parse(fragment.payload) : std::nullopt;
  if (!roster) return;
  if (*visit.heard != Variants() && !visit.late_answer) {
    // After a pause, in which what is on its way arrives.
    visit.late_answer = roster;
    visit.questions = 0;
    due_ = now + kProbeTime;
  } else if (visit.questions > 0) {
    say("session", false, "the host answers above DTLS");
    meet(*roster, now);
  }
}

void Doctor::meet(const Roster& roster, Time now) {
  Visit& visit = *visit_;
  step_ = Step::kMeshing;
  for (const Player& player : roster.players) {
    if (player.id == visit.host) continue;
    visit.unmet.emplace(player.id, player);
    visit.router.connect(player.address, now);
  }
}

}  // namespace relan::blur
