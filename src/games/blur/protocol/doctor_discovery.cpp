// JoinDoctor's discovery step: finds out why Blur would not list a game.
#include "games/blur/protocol/doctor.h"

namespace relan::blur {
namespace {

// Blur's own broadcast; a broadcast that full games answer too; and a unicast to the given host.
enum SearchKind : uint8_t { kLikeBlur, kAlsoFull, kDirect };

std::string_view remedy(ReplyFault why) {
  if (why == ReplyFault::kLate) return "The game waits 2 s, so the way to that host is too slow";
  if (why == ReplyFault::kListFull) return "Close some of the games";
  return "Something else answers on that port, or changes the replies on their way";
}

}  // namespace

JoinDoctor::JoinDoctor(const TaskContext& context, std::optional<Ipv4> host, Report callback, Time now)
    : context_(context),
      host_(host),
      callback_(std::move(callback)),
      deadline_(now + LanBrowser::kBrowseTime + kLateReplyWait) {
  if (!context.has_discovery_port) {
    fail(
        "ports",
        "another process holds UDP 50001, so a game started here would find nothing. Unless that is the game "
        "itself, close it.");
  }
  for (const SearchKind kind : {kLikeBlur, kAlsoFull, kDirect}) {
    if (kind != kDirect || host) searches_.emplace_back(context.entropy, kind == kLikeBlur ? 1 : 0, now);
  }
  search(now);
}

// Sends the requests repeatedly, because a single datagram may be lost.
void JoinDoctor::search(Time now) {
  next_search_ = now + 2 * kSearchInterval <= searches_.front().end() ? now + kSearchInterval : kNever;
  for (size_t kind = 0; kind < searches_.size(); ++kind) {
    context_.send(SocketKind::kDiscovery, {kind == kDirect ? *host_ : kLimitedBroadcast, kDiscoveryPort},
                  encode(searches_[kind].request()));
  }
}

void JoinDoctor::fail(std::string_view stage, std::string text) {
  found_fault_ = true;
  callback_({stage, true, std::move(text)});
}

void JoinDoctor::handle_reply(Endpoint from, ByteView datagram, Time now) {
  std::optional<ReplyFault> why;
  for (LanBrowser& search : searches_) {
    why = search.handle_datagram(from, datagram, now);
    if (why != ReplyFault::kNonce) break;
  }
  if (why) faults_.emplace(*why, from);
}

void JoinDoctor::report_discovery() {
  for (const auto& [why, from] : faults_) {
    fail("discovery", "a reply from " + to_string(from) + " would not be listed: " +
                          std::string(describe(why)) + ". " + std::string(remedy(why)) + ".");
  }
  for (size_t kind = 0; kind < searches_.size(); ++kind) {
    for (const LanBrowser::Listing& game : searches_[kind].listings()) {
      const auto is_asked_for = [&](Endpoint endpoint) { return endpoint.address == host_; };
      const bool is_wanted = !host_ || kind == kDirect || is_asked_for(game.from) ||
                             std::ranges::any_of(game.reply.address.endpoints(), is_asked_for);
      const auto is_same = [&](const auto& seen) { return seen.reply.is_same_game(game.reply); };
      if (is_wanted && std::ranges::none_of(games_, is_same)) report_game(game, kind);
    }
  }
  if (!games_.empty() || !faults_.empty()) return;
  fail(
      "discovery",
      host_
          ? to_string(*host_) +
                " does not answer, even when asked directly. It is not hosting, UDP 50001 is blocked, or it "
                "has no route back to this machine. Check its firewall, and that each can ping the other."
          : "no game answered. Nobody is hosting, UDP 50001 is blocked, or broadcasts do not reach the host. "
            "Give the host's address to tell which.");
}

void JoinDoctor::report_game(const LanBrowser::Listing& game, size_t found_by) {
  const LanReply& reply = game.reply;
  const std::string who = reply.display_name() + " at " + to_string(game.from.address);
  const std::string count = std::to_string(reply.players) + "/" + std::to_string(reply.max_players);
  if (found_by == kDirect) {
    fail("discovery",
         who +
             " answers directly, but broadcasts do not reach it. A point-to-point VPN carries none, a "
             "firewall may block them, or they leave by another adapter. Play under 'relan host' and "
             "'relan join'.");
  }
  if (reply.players >= reply.max_players) {
    fail("discovery", who + " is full (" + count + "), and a full game is not listed. Wait for a place.");
  } else if (found_by != kDirect) {
    pass("discovery", who + " has " + count + " players");
  }
  games_.push_back(game);
}

}  // namespace relan::blur
