// "relan host": creates a room, on a built-in or an external relay, and starts a game in it.
#include "apps/cli/commands.h"
#include "apps/cli/join.h"
#include "apps/cli/machine.h"
#include "apps/cli/run.h"
#include "apps/launcher/common/messages.h"
#include "apps/messages/invites.h"
#include "platform/link/signed_room_name.h"
#include "platform/os/random.h"

namespace relan::cli {
namespace {

constexpr const char* kRoomStaysOpen = "the room stays open for the others. Type fg to come back";

// Also takes the address of the relay's front page. An IP address gets the spelling that a browser would give
// it in the invite's web address, because the invite's checksum covers that spelling.
link::Url relay_at(const std::string& text) {
  link::Url relay = parse_relay_url(link::from_web_address(text));
  if (const auto address = os::SocketAddress::parse(relay.host)) relay.host = address->host();
  return relay;
}

// Says who can reach an external relay. The lookup blocks, so after joining it would delay heartbeats.
std::string describe_relay(const link::Invite& invite, bool is_proxied) {
  const os::Resolved resolved = os::resolve(invite.url.host, invite.url.port, /*numeric_only=*/is_proxied);
  Reach reach = resolved.addresses.empty() ? Reach::kAnyone : Reach::kThisMachine;
  for (const os::SocketAddress& address : resolved.addresses) reach = std::max(reach, reach_of(address));
  return "friends who do not have relan yet can open " + web_address(invite) + "\n" +
         describe_reach(reach, {});
}

int host_on_relay(launcher::LaunchOptions launch, KeyedRoom::Options options) {
  const link::Invite invite = options.state.invite;
  launch.link.proxy = link::proxy_for(invite.url);
  const std::string notes = describe_relay(invite, launch.link.proxy.has_value());
  std::optional<KeyedRoomOwner> room;
  if (invite.secret) room.emplace(std::move(options), launch);
  const auto session = launcher::GameSession::create(launch);
  room ? (*room)->join(*session) : session->join(invite);
  print_invite(invite, notes);
  warn_if_plain(invite);
  return session->play();
}

void warn_if_no_direct(const launcher::LaunchOptions& launch) {
  if (!launch.no_direct) return;
  launcher::print_notice(
      "warning: --no-direct cannot hide your IP address, because the invite leads to this computer. "
      "To hide the address, use --relay as well.");
}

// A plain room has no secret to keep strangers out, so relan does not open the router for one.
int host_plain_room(launcher::LaunchOptions launch, const std::optional<std::string>& address) {
  launch.runs_relay = true;
  std::optional<Hosting> hosting;  // stops after our own link has closed
  const NewRoom room = make_room(/*plain=*/true);
  launch.shared_invite = [&] { return hosting.value().invite(room).to_string(); };
  const auto session = launcher::GameSession::create(launch);
  session->set_stop_notice(kRoomStaysOpen);
  hosting.emplace(Hosting::Options{.listen = address, .is_keyed = false}, 0).open_room(room);
  session->join(hosting->local_invite(room));
  hosting->publish(hosting->invite(room), launch.quiet);
  warn_if_plain(hosting->invite(room));
  warn_if_no_direct(launch);
  const int status = session->play();
  hosting->serve_the_rest(*session, std::nullopt);
  return status;
}

// Another member may be running the relay of a saved room already.
int host_keyed_room(launcher::LaunchOptions launch, KeyedRoom::Options options) {
  launch.runs_relay = true;
  const KeyedRoomOwner room(std::move(options), launch);
  const auto session = launcher::GameSession::create(launch);
  session->set_stop_notice(kRoomStaysOpen);
  room->join(*session);
  if (const auto hosting = room->hosting()) {
    hosting->publish(room->invite(), launch.quiet);
    warn_if_no_direct(launch);
  } else {
    print_invite(room->invite(), "the room was open already, so you have joined it.");
  }
  const int status = session->play();
  if (const auto hosting = room->hosting()) hosting->serve_the_rest(*session, room->invite().secret);
  return status;
}

KeyedRoom::Options new_room(const std::optional<link::Url>& relay, const std::optional<std::string>& token,
                            const std::optional<std::string>& name, bool plain) {
  link::Invite invite;
  if (relay) {
    const NewRoom room = make_room(plain);
    invite = {messages::room_url(*relay, token ? link::sign_room(*token, room.name) : room.name),
              room.secret};
  }
  KeyedRoom::Options options = KeyedRoom::first_visit(std::move(invite));
  if (name) options.state.label = {os::random_bytes<sizeof(migration::RoomLabel::id)>(), *name};
  return options;
}

std::optional<RoomStore::Entry> saved_room_to_host(const std::string& name,
                                                   const std::optional<link::Url>& relay, bool has_address,
                                                   bool lan_only) {
  if (!is_valid_room_name(name)) {
    throw UsageError("a room's name takes up to " + std::to_string(migration::RoomLabel::kMaxName) +
                     " letters, digits, spaces, '-' and '_', so '" + printable_word(name) +
                     "' cannot be one");
  }
  const RoomStore store;
  auto saved = store.find(name);
  if (!saved) {
    for (const std::string& problem : store.read().problems) launcher::print_notice(problem);
    return std::nullopt;
  }
  const migration::RoomState& state = saved->room.state;
  if (lan_only && state.invite.is_hosted()) {
    throw UsageError("the saved room '" + printable(name) +
                     "' is for friends anywhere. Leave out --lan, or choose another name");
  }
  const bool is_local = has_address || lan_only;
  if (state.is_built_in ? !relay
                        : !is_local && (!relay || relay->authority() == state.invite.url.authority()))
    return saved;
  throw UsageError("the saved room '" + printable(name) + "' " +
                   (state.is_built_in ? "has no external relay"
                                      : "is on the relay " + printable(state.invite.url.authority())) +
                   ". Leave out --relay, --listen and --lan, or choose another name");
}

}  // namespace

int host(const Words& words, launcher::JsonChannel* window) {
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
  arguments.example("relan host --room friday -- openttd",
                    "Keep one invite, and everyone's address, from week to week.");
  std::optional<std::string> address;
  std::optional<std::string> relay;
  std::optional<std::string> token;
  std::optional<std::string> name;
  arguments.option("--room", "NAME", name,
                   "Save the room as NAME, or open that saved room: its invite stays valid");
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
  auto player = parse_player(arguments, words, window);
  if (!player) return 0;
  if (!player->positional.empty()) throw stray_word(player->positional[0]);
  if (address && relay) throw UsageError("--listen and --relay cannot be used together");
  if (lan_only && relay) throw UsageError("--lan and --relay cannot be used together");
  if (plain && name) throw UsageError("--plain and --room cannot be used together");
  const auto relay_url = relay ? std::optional(relay_at(*relay)) : std::nullopt;
  auto saved = name ? saved_room_to_host(*name, relay_url, address.has_value(), lan_only) : std::nullopt;
  const bool is_external = saved ? !saved->room.state.is_built_in : relay.has_value();
  if (token && !is_external) throw UsageError("--token is for a relay that is given with --relay");
  if (is_external) token = choose_token(token);
  hide_token();
  if (!player->options.quiet) player->options.first_notice = describe_open_rooms();
  if (plain && !is_external) return host_plain_room(player->options, address);
  KeyedRoom::Options room =
      saved ? return_to(std::move(*saved), *player) : new_room(relay_url, token, name, plain);
  room.listen = address;
  room.lan_only = lan_only;
  room.token = token;
  return (is_external ? host_on_relay : host_keyed_room)(player->options, std::move(room));
}

}  // namespace relan::cli
