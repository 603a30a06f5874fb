// Why the game would list nothing.
#include "games/blur/protocol/doctor.h"

namespace relan::blur {
namespace {

enum SearchKind : uint8_t { kAsTheGame, kAlsoFull, kDirect };

std::string_view remedy(Unlisted why) {
  if (why == Unlisted::kLate) return "The game waits 2 s, so the way to that host is too slow";
  if (why == Unlisted::kListFull) return "Close some of the games";
  return "Something else answers on that port, or changes the replies on their way";
}

}  // namespace

Doctor::Doctor(const Machine& machine, std::optional<Ipv4> host, Report report, Time now)
    : machine_(machine),
      host_(host),
      report_(std::move(report)),
      due_(now + Browser::kBrowseTime + kOvertime) {
  if (!machine.has_discovery_port) {
    say("ports", true,
        "another process holds UDP 50001, so a game started here would find nothing. Unless that is the game "
        "itself, close it.");
  }
  for (const SearchKind kind : {kAsTheGame, kAlsoFull, kDirect}) {
    if (kind != kDirect || host) searches_.emplace_back(machine.entropy, kind == kAsTheGame ? 1 : 0, now);
  }
  search(now);
}

// More than once, since one request that is not answered proves little.
void Doctor::search(Time now) {
  next_search_ = now + 2 * kSearchInterval <= searches_.front().end() ? now + kSearchInterval : kNever;
  for (size_t kind = 0; kind < searches_.size(); ++kind) {
    machine_.send(Socket::kDiscovery, {kind == kDirect ? *host_ : kLimitedBroadcast, kDiscoveryPort},
                  encode(searches_[kind].request()));
  }
}

void Doctor::say(std::string_view stage, bool is_fault, std::string text) {
  found_fault_ = found_fault_ || is_fault;
  report_({stage, is_fault, std::move(text)});
}

void Doctor::handle_reply(Endpoint from, ByteView datagram, Time now) {
  std::optional<Unlisted> why;
  for (Browser& search : searches_) {
    why = search.handle_datagram(from, datagram, now);
    if (why != Unlisted::kNonce) break;
  }
  if (why) unlisted_.emplace(*why, from);
}

void Doctor::judge_discovery() {
  for (const auto& [why, from] : unlisted_) {
    say("discovery", true,
        "a reply from " + relan::to_string(from) + " would not be listed: " + std::string(describe(why)) +
            ". " + std::string(remedy(why)) + ".");
  }
  for (size_t kind = 0; kind < searches_.size(); ++kind) {
    for (const Browser::Listing& game : searches_[kind].listings()) {
      const auto is_asked_for = [&](Endpoint endpoint) { return endpoint.address == host_; };
      const bool is_wanted = !host_ || kind == kDirect || is_asked_for(game.from) ||
                             std::ranges::any_of(game.reply.address.endpoints(), is_asked_for);
      const auto is_it = [&](const Browser::Listing& seen) { return seen.reply.is_same_game(game.reply); };
      if (is_wanted && std::ranges::none_of(games_, is_it)) judge_game(game, kind);
    }
  }
  if (!games_.empty() || !unlisted_.empty()) return;
  say("discovery", true,
      host_
          ? relan::to_string(*host_) +
                " does not answer, even when asked directly. It is not hosting, UDP 50001 is blocked, or it "
                "has "
                "no route back to this machine. Check its firewall, and that each can ping the other."
          : "no game answered. Nobody is hosting, UDP 50001 is blocked, or broadcasts do not reach the host. "
            "Give the host's address to tell which.");
}

void Doctor::judge_game(const Browser::Listing& game, size_t found_by) {
  const Reply& reply = game.reply;
  const std::string who = reply.shown_name() + " at " + relan::to_string(game.from.address);
  const std::string count = std::to_string(reply.players) + "/" + std::to_string(reply.max_players);
  if (found_by == kDirect) {
    say("discovery", true,
        who +
            " answers directly, but broadcasts do not reach it. A point-to-point VPN carries none, a "
            "firewall "
            "may block them, or they leave by another adapter. Play under 'relan host' and 'relan join'.");
  }
  if (reply.players >= reply.max_players) {
    say("discovery", true,
        who + " is full (" + count + "), and a full game is not listed. Wait for a place.");
  } else if (found_by != kDirect) {
    say("discovery", false, who + " has " + count + " players");
  }
  games_.push_back(game);
}

}  // namespace relan::blur
