// "relan host": creates a room, on a built-in or an external relay, and starts a game in it.
#include <iostream>

#include "apps/cli/commands.h"
#include "apps/cli/internet_host.h"
#include "apps/cli/invite.h"
#include "apps/cli/listen.h"
#include "apps/cli/machine.h"
#include "apps/cli/player.h"
#include "apps/launcher/common/messages.h"
#include "apps/messages/invites.h"
#include "platform/link/signed_room_name.h"

namespace relan::cli {
namespace {

link::Invite invite_at(const os::SocketAddress& address, const NewRoom& room) {
  return {messages::room_url({.host = address.host(), .port = address.port()}, room.name), room.secret};
}

// Names the ports that friends must reach, such as "TCP and UDP port 9000".
std::string describe_ports(const server::Server& server) {
  const std::string tcp = std::to_string(server.address().port());
  if (!server.udp_address()) return "TCP port " + tcp;
  const std::string udp = std::to_string(server.udp_address().value().port());
  return tcp == udp ? "TCP and UDP port " + tcp : "TCP port " + tcp + " and UDP port " + udp;
}

// For an invite that names one address. `own_ports` describes the ports of the built-in relay, and is empty
// for another relay.
std::string describe_reach(Reach reach, const std::string& own_ports) {
  const std::string use_a_relay = "use --relay with a relay that everyone can reach";
  switch (reach) {
    case Reach::kThisMachine:
      return "That address reaches this machine only. For others, " + use_a_relay + ".";
    case Reach::kThisLan:
      return "That address reaches this LAN only. For friends elsewhere, " + use_a_relay +
             (own_ports.empty() ? "." : ", or host without --lan, --plain and --no-direct.");
    case Reach::kAnyone: break;
  }
  return own_ports.empty() ? "That address reaches anyone."
                           : "That address reaches anyone, if your firewall lets " + own_ports + " in.";
}

// Prints even under --quiet, because nobody can join without the invite.
void print_invite(const link::Invite& invite, const std::optional<std::string>& notes) {
  std::cerr << "relan: send this line to your friends, who add the game as in '-- GAME':\n\n    relan join " +
                   shell_quoted(invite.to_string()) + "\n\n" + (notes ? "relan: " + *notes + "\n" : "");
  warn_if_plain(invite);
}

// Also takes the address of the relay's front page. An IP address gets the spelling that a browser would give
// it in the invite's web address, because the invite's checksum covers that spelling.
link::Url relay_at(const std::string& text) {
  link::Url relay = parse_relay_url(link::from_web_address(text));
  if (const auto address = os::SocketAddress::parse(relay.host)) relay.host = address->host();
  return relay;
}

int host_on_relay(launcher::LaunchOptions options, const link::Url& relay,
                  const std::optional<std::string>& token, const NewRoom& room) {
  options.link.proxy = link::proxy_for(relay);
  // Find who can reach the relay. The lookup blocks, so after joining it would delay the link's heartbeats.
  const os::Resolved resolved =
      os::resolve(relay.host, relay.port, /*numeric_only=*/options.link.proxy.has_value());
  Reach reach = resolved.addresses.empty() ? Reach::kAnyone : Reach::kThisMachine;
  for (const os::SocketAddress& address : resolved.addresses) reach = std::max(reach, reach_of(address));

  const link::Invite invite{messages::room_url(relay, token ? link::sign_room(*token, room.name) : room.name),
                            room.secret};
  const auto session = launcher::GameSession::create(std::move(options));
  session->join(invite);
  print_invite(invite, "friends who do not have relan yet can open " + web_address(invite) +
                           "\nrelan: " + describe_reach(reach, {}));
  return session->play();
}

// Without --listen, tries the default port first, because a router may forward it, and then any free port.
std::unique_ptr<server::Server> start_relay(os::EventLoop& loop, const std::optional<std::string>& address,
                                            const NewRoom& room, bool with_ipv6,
                                            const std::optional<InternetHost>& internet) {
  server::ServerOptions options{
      .address = parse_listen_address(address.value_or(with_ipv6 ? "[::]:9000" : kDefaultListenAddress)),
      .udp = {.enabled = room.secret.has_value()},
      .io_uring = false,
      .max_clients = 256,
      .only_room = room.name,
      .client_behind = [&internet](const IpEndpoint& peer) {
        return internet ? internet->guest_behind(peer) : std::nullopt;
      }};
  try {
    return listen(loop, options);
  } catch (const std::runtime_error&) {
    if (address) throw;
    options.address.set_port(0);
    return listen(loop, options);
  }
}

int host_embedded(launcher::LaunchOptions options, const std::optional<std::string>& address,
                  const NewRoom& room, bool lan_only) {
  // A plain room has no secret to keep strangers out, so relan does not open the router for one. The DHT
  // would see the address that --no-direct is to hide.
  const bool may_go_outside = room.secret && !lan_only && !options.no_direct;
  std::optional<InternetHost> internet;  // outlives the session and the server, which call it
  options.tunnel_drops = [&internet] { return internet ? internet->drop_summary() : ""; };
  options.runs_relay = true;
  const auto session = launcher::GameSession::create(options);
  const auto server =
      start_relay(session->loop(), address, room, may_go_outside && InternetHost::has_ipv6(), internet);
  session->run_beside([&server] {
    server->run_once();
    return server->next_deadline();
  });

  session->set_stop_notice("the room stays open for the others. Type fg to come back");

  const os::SocketAddress advertised = advertised_address(server->address());
  if (may_go_outside && !advertised.is_loopback())
    internet.emplace(*room.secret, *server, advertised, describe_ports(*server), options.quiet);
  session->join(invite_at(on_this_machine(server->address()), room));
  if (internet) {
    print_invite(internet->invite(), std::nullopt);
    internet->start();
  } else {
    print_invite(invite_at(advertised, room), describe_reach(reach_of(advertised), describe_ports(*server)));
  }
  if (options.no_direct) {
    launcher::print_notice(
        "warning: --no-direct cannot hide your IP address, because the invite leads to this computer. "
        "To hide the address, use --relay as well.");
  }
  const int status = session->play();

  const auto everyone_left = [&] { return server->totals().members == 0; };
  if (!everyone_left() && !session->terminated()) {
    launcher::print_notice(
        "your game has ended. The relay stays up until the others have left; Ctrl-C closes it now.");
    session->run_until(everyone_left);
  }
  server->shut_down();
  session->run_until([&] { return server->idle(); }, os::clock_now() + std::chrono::seconds(2));
  return status;
}

}  // namespace

int host(const Words& words) {
  Arguments arguments(
      "relan host [OPTIONS] [-- GAME [ARGS...]]",
      R"(Creates a room, which is a private LAN for you and your friends, and starts GAME in it. It prints an
invite to send to the others. Without GAME it opens a shell, from which you can start games.
Friends can join from anywhere, with no server: relan asks your router to forward a port, and publishes your
address, encrypted, in the BitTorrent DHT. All traffic is encrypted, and goes straight between the players
where it can.)");
  arguments.example("relan host -- openttd", "Play OpenTTD with friends anywhere.");
  arguments.example("relan host --relay wss://example.com -- openttd",
                    "Meet at a server on the internet, called a relay.");
  std::optional<std::string> address;
  std::optional<std::string> relay;
  std::optional<std::string> token;
  arguments.option("--listen", "ADDR:PORT", address,
                   "Where friends connect to your relay (default: port 9000, or a free port)");
  arguments.option("--relay", "ws://HOST:PORT", relay,
                   "Use this relay (ws, wss, http or https) instead of running your own");
  arguments.option("--token", "SECRET", token, "The password for --relay, if any (default: RELAN_TOKEN)");
  bool lan_only = false;
  arguments.flag("--lan", lan_only, "Play on this LAN only: ask no router, and contact nothing outside");
  bool plain = false;
  arguments.flag("--plain", plain,
                 "Make a room without encryption, for gasm's games and older versions of relan");
  auto player = parse_player(arguments, words);
  if (!player) return 0;
  if (!player->positional.empty()) throw stray_word(player->positional[0]);
  if (address && relay) throw UsageError("--listen and --relay cannot be used together");
  if (lan_only && relay) throw UsageError("--lan and --relay cannot be used together");
  const auto relay_url = relay ? std::optional(relay_at(*relay)) : std::nullopt;
  if (token && !relay) throw UsageError("--token is for a relay that is given with --relay");
  if (relay_url) token = choose_token(token);
  hide_token();
  if (relay_url) return host_on_relay(std::move(player->options), *relay_url, token, make_room(plain));
  return host_embedded(player->options, address, make_room(plain), lan_only);
}

}  // namespace relan::cli
