#pragma once

#include <list>
#include <set>

#include "apps/launcher/linux/desktop_services.h"
#include "apps/launcher/linux/game_process.h"
#include "apps/launcher/linux/socket_forwarder.h"

namespace relan::launcher {

// Connects the room's games to the parts of the desktop that their network namespace cuts off. A service that
// the game may use gets a listener on the game's own loopback, or an abstract socket there, and relan
// forwards the connections. Members' packets never reach that loopback. A helper process does the rest
// (desktop_helper.h).
class Desktop : NonCopyable {
 public:
  using Hint = std::function<void(const std::string&)>;

  // Forks the helper, so construct before any thread. `variables` are from adapt_environment_to_desktop().
  // `hint` is called from the loop and from prepare_for(), once for each text. Throws CommandError.
  Desktop(os::EventLoop& loop, GameProcess& game, const DesktopVariables& variables, bool internet,
          Hint hint);
  ~Desktop();

  // Call before each game starts, with its variables. Makes Steam's client, the display, the session bus and
  // the sound server reachable until the room closes.
  void prepare_for(const DesktopVariables& variables);

  // Lets the games connect to this TCP port of the machine's loopback. Does nothing if they already can.
  void allow_local(uint16_t port);
  void give_hint(const std::string& text);

 private:
  static constexpr size_t kMaxServices = 128;
  static constexpr size_t kMaxHints = 32;
  static constexpr size_t kMaxRefusedPorts = 64;  // that are looked up among the machine's listeners

  void forward(const LocalService& service);
  // Returns the errno of the failure, or zero.
  int listen_in_game(const StreamAddress& address, const std::vector<StreamAddress>& targets,
                     const std::string& failure_hint);
  std::optional<SupervisorMessage> await_helper();
  void stop_helper();
  void handle_refusal(uint16_t port);

  os::EventLoop& loop_;
  bool internet_;  // as --internet
  Hint hint_;
  std::set<std::string> given_hints_;
  pid_t helper_ = 0;
  SupervisorChannel requests_;
  SupervisorChannel helper_hints_;
  os::Watch hint_watch_;
  os::Fd refusals_;
  os::Watch refusal_watch_;
  std::set<uint16_t> refused_ports_;
  std::map<std::pair<uint16_t, std::string>, std::string> forwarded_;  // the host of a port or abstract name
  std::list<SocketForwarder> forwarders_;
};

}  // namespace relan::launcher
