// "relan host": creates a room, on a built-in or an external relay, and starts a game in it.
#include <iostream>

#include "apps/cli/commands.h"
#include "apps/cli/invite.h"
#include "apps/cli/listen.h"
#include "apps/cli/machine.h"
#include "apps/cli/player.h"
#include "apps/launcher/common/messages.h"
#include "platform/link/signed_room_name.h"

namespace relan::cli {
namespace {

link::Invite invite_at(const os::SocketAddress& address, const NewRoom& room) {
  return {room_url({.host = address.host(), .port = address.port()}, room.name), room.secret};
}

std::string describe_reach(Reach reach, uint16_t port, bool embedded) {
  const std::string use_a_relay = "use --relay with a relay that everyone can reach";
  switch (reach) {
    case Reach::kThisMachine:
      return "That address reaches this machine only. For others, " + use_a_relay + ".";
    case Reach::kThisLan:
      return "That address reaches this LAN only. For friends elsewhere, " + use_a_relay +
             (embedded ? ", or forward TCP port " + std::to_string(port) +
                             " on your router and put your public address in the invite."
                       : ".");
    case Reach::kAnyone: break;
  }
  return embedded
             ? "That address reaches anyone, if your firewall lets TCP port " + std::to_string(port) + " in."
             : "That address reaches anyone.";
}

// Prints even under --quiet, because nobody can join without the invite. `embedded`: the relay is built in.
void print_invite(const link::Invite& invite, Reach reach, bool embedded) {
  std::cerr << "relan: send this line to your friends, who add the game as in '-- GAME':\n\n    relan join " +
                   shell_quoted(invite.to_string()) +
                   "\n\nrelan: " + describe_reach(reach, invite.url.port, embedded) + "\n";
}

int host_on_relay(launcher::LaunchOptions options, const link::Url& relay,
                  const std::optional<std::string>& token, const NewRoom& room) {
  options.link.proxy = link::proxy_for(relay);
  // Find who can reach the relay. The lookup blocks, so after joining it would delay the link's heartbeats.
  const os::Resolved resolved =
      os::resolve(relay.host, relay.port, /*numeric_only=*/options.link.proxy.has_value());
  Reach reach = resolved.addresses.empty() ? Reach::kAnyone : Reach::kThisMachine;
  for (const os::SocketAddress& address : resolved.addresses) reach = std::max(reach, reach_of(address));

  const link::Invite invite{room_url(relay, token ? link::sign_room(*token, room.name) : room.name),
                            room.secret};
  const auto session = launcher::GameSession::create(std::move(options));
  session->join(invite);
  print_invite(invite, reach, /*embedded=*/false);
  return session->play();
}

// Without --listen, tries the default port first, because a router may forward it, and then any free port.
std::unique_ptr<server::Server> start_relay(os::EventLoop& loop, const std::optional<std::string>& address,
                                            const std::string& room) {
  server::ServerOptions options{.address = parse_listen_address(address.value_or(kDefaultListenAddress)),
                                .io_uring = false,
                                .max_clients = 256,
                                .max_handshakes = 128,
                                .only_room = room};
  try {
    return listen(loop, options);
  } catch (const std::runtime_error&) {
    if (address) throw;
    options.address.set_port(0);
    return listen(loop, options);
  }
}

int host_embedded(launcher::GameSession& session, const std::optional<std::string>& address,
                  const NewRoom& room) {
  const auto server = start_relay(session.loop(), address, room.name);
  session.run_beside([&server] {
    server->run_once();
    return server->next_deadline();
  });

  session.set_stop_notice("the room's relay stops too, so nobody can play until you type fg");

  const os::SocketAddress advertised = advertised_address(server->address());
  const os::SocketAddress loopback(Endpoint{kLoopback, advertised.port()});
  session.join(invite_at(server->address().is_unspecified() ? loopback : advertised, room));
  print_invite(invite_at(advertised, room), reach_of(advertised), /*embedded=*/true);
  const int status = session.play();

  const auto everyone_left = [&] { return server->totals().members == 0; };
  if (!everyone_left() && !session.terminated()) {
    launcher::print_notice(
        "your game has ended. The relay stays up until the others have left; Ctrl-C closes it now.");
    session.run_until(everyone_left);
  }
  server->shut_down();
  session.run_until([&] { return server->idle(); }, os::clock_now() + std::chrono::seconds(2));
  return status;
}

}  // namespace

int host(const Words& words) {
  Arguments arguments(
      "relan host [OPTIONS] [-- GAME [ARGS...]]",
      R"(Creates a room, which is a private LAN for you and your friends, and starts GAME in it. It prints an
invite to send to the others. Without GAME it opens a shell, from which you can start games.
The players' traffic goes through a server called a relay, which this command runs for you.)");
  arguments.example("relan host -- openttd", "Play OpenTTD with friends who can reach this computer.");
  arguments.example("relan host --relay wss://example.com -- openttd",
                    "Play through a relay on the internet.");
  std::optional<std::string> address;
  std::optional<std::string> relay;
  std::optional<std::string> token;
  arguments.option("--listen", "ADDR:PORT", address,
                   "Where friends connect to your relay (default: 0.0.0.0:9000, or a free port)");
  arguments.option("--relay", "URL", relay, "Use the relay at URL instead of running your own");
  arguments.option("--token", "SECRET", token, "The password for --relay, if any (default: RELAN_TOKEN)");
  bool plain = false;
  arguments.flag("--plain", plain, "Make a room without encryption, for gasm's games and older relays");
  auto player = parse_player(arguments, words);
  if (!player) return 0;
  if (!player->positional.empty()) throw stray_word(player->positional[0]);
  if (address && relay) throw UsageError("--listen and --relay cannot be used together");
  const auto relay_url = relay ? std::optional(parse_relay_url(*relay)) : std::nullopt;
  if (token && !relay) throw UsageError("--token is for a relay that is given with --relay");
  if (relay_url) token = choose_token(token);
  hide_token();
  if (relay_url) return host_on_relay(std::move(player->options), *relay_url, token, make_room(plain));
  return host_embedded(*launcher::GameSession::create(std::move(player->options)), address, make_room(plain));
}

}  // namespace relan::cli
