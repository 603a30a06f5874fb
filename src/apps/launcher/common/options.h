// The options that the command line passes to a GameSession, and the exit status that comes back.
#pragma once

#include "apps/launcher/common/room_command.h"
#include "core/lan/lan_node.h"
#include "core/lan/names.h"
#include "core/lan/profile.h"
#include "core/link/impairment.h"
#include "core/transport/room_connection.h"
#include "platform/link/native_network.h"

namespace relan::launcher {

// A command for a running room, and what the session knows of that room.
struct RoomCommand {
  const std::vector<std::string>& words;
  const lan::Directory& directory;
  std::string invite;           // the one for friends
  bool is_from_window = false;  // "relan ui" shows the reply, and the invite beside it
};

class JsonChannel;

struct LaunchOptions {
  // The real network, without the impairment.
  [[nodiscard]] link::Network network(os::EventLoop& loop) const {
    link::Network made = link::native_network(loop, link, !no_direct);
    made.tunnel = tunnel;
    return made;
  }

  // The player's name, as it would be typed after --name.
  [[nodiscard]] const std::string& typed_name() const { return display_name.empty() ? name : display_name; }
  // Returns the profile to join with. The game's name is in it once the game starts.
  [[nodiscard]] std::string profile() const { return lan::encode_profile({display_name, name}); }

  std::vector<std::string> command;         // the game and its arguments
  bool opens_shell = false;                 // the player gave no game, and `command` is their shell
  std::optional<std::string> first_notice;  // printed once the room has been joined
  bool once = false;                        // offer no other game when the first has ended
  std::function<std::string()> room_name;   // returns the name of a saved room; may be empty
  std::function<std::string()>
      shared_invite;  // returns the invite for friends; if empty, that is the one joined
  std::function<std::string(const RoomCommand&)> handle_command;  // as a CommandHandler
  std::function<std::optional<Ipv4>()> host_address;  // returns the member who may change the invite
  JsonChannel* window = nullptr;    // to the "relan ui" that starts the games, in place of `command`
  std::string name;                 // the player's host name; must pass lan::is_valid_name()
  std::string display_name;         // the player's name as typed, if that is not ASCII
  std::vector<lan::Alias> aliases;  // host names that resolve to members
  link::NativeOptions link;
  std::shared_ptr<link::Tunnel> tunnel;        // for a hosted invite
  std::function<std::string()> tunnel_drops;   // returns " name=count" for each of the tunnel's counters
  lan::LanNode::MakeTransport make_transport;  // for a room that can move to another relay
  std::optional<std::string> ca_file;          // the file from which link.tls was loaded
  uint16_t hold_seconds = transport::ConnectionOptions().hold_seconds;  // how long we may be offline
  bool no_direct = false;   // the peers do not learn our addresses
  bool runs_relay = false;  // the session's loop also serves the room, so job control must not stop it
  bool quiet = false;
  bool internet = false;  // the game may reach the internet too
  uint8_t trace = 0;      // 0 is off, 1 logs each packet, 2 adds the payload
  std::optional<std::string> pcap_file;
  std::vector<uint16_t> local_ports;  // TCP ports of the machine's loopback that the game may reach
  link::Impairment impairment;        // --delay, --jitter and --loss
};

// Thrown when a signal interrupts the join.
struct Interrupted {
  int signal = 0;
};

// Returns the status that a command ends with: a waitpid() status, or on Windows an exit code.
#ifdef _WIN32
constexpr int exit_status_for(int exit_code) { return exit_code; }
constexpr int exit_status_for(Interrupted interrupted) { return 128 + interrupted.signal; }
#else
constexpr int exit_status_for(int exit_code) { return exit_code << 8; }
constexpr int exit_status_for(Interrupted interrupted) { return interrupted.signal; }
#endif

}  // namespace relan::launcher
