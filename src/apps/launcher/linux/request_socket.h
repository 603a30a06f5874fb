// The IPC behind "relan run" and the commands that manage a room, on the room's private socket with the
// suffix ".requests":
//
// 1. The room sends an offer: its name, our name and address in it, and its namespaces.
// 2. The client sends one request: a RunRequest, or the words of a command.
// 3. The room answers, and closes the connection. After a RunRequest, the client executes the game.
//
// "relan run" enters the namespaces before it asks, so a room that has answered finds the game when the room
// closes.
#pragma once

#include <list>

#include "apps/launcher/common/error.h"
#include "apps/launcher/common/room_command.h"
#include "apps/launcher/linux/desktop_services.h"
#include "apps/launcher/linux/private_socket.h"
#include "apps/launcher/linux/room_namespaces.h"
#include "apps/launcher/linux/supervisor_channel.h"

namespace relan::launcher {

struct RoomOffer {
  std::string room_name;  // empty for an unsaved room
  std::string member;     // such as "bob (10.0.0.2)"
  RoomNamespaces namespaces;
};

struct RunRequest {
  std::string program;  // as from program_name()
  std::string wine_prefix;
  bool is_shell = false;
  DesktopVariables variables;  // from adapt_environment_to_desktop()
};

// The room's side. It serves only the user's own processes, and takes no command from a process in any room.
class RequestSocket : NonCopyable {
 public:
  struct Handlers {
    std::function<RoomOffer()> offer;
    // Gets the client's pid. Returns a warning for the player, if any, or refuses by throwing CommandError.
    std::function<std::string(pid_t, const RunRequest&)> admit;
    CommandHandler command;
  };

  RequestSocket(os::EventLoop& loop, pid_t pid, Handlers handlers);

 private:
  static constexpr size_t kMaxClients = 16;  // further clients wait

  struct Client {
    SupervisorChannel channel;
    pid_t process = 0;
    std::unique_ptr<os::Watch> watch;
  };

  void greet(os::Fd socket);
  void answer(std::list<Client>::iterator client);
  [[nodiscard]] std::string handle(pid_t process, const SupervisorMessage& request) const;

  os::EventLoop& loop_;
  Handlers handlers_;
  std::list<Client> clients_;
  PrivateListener listener_;
};

// The client's side of a connection to one room. Failures throw CommandError.
class OpenRoom {
 public:
  // Connects to each of this user's rooms, in the order of their pids.
  static std::vector<OpenRoom> connect_to_all();

  [[nodiscard]] const std::string& process() const { return process_; }
  // Waits for the offer. There is none if the room's relan is stopped, or is of another version.
  void read_offer();
  [[nodiscard]] const std::optional<RoomOffer>& offer() const { return offer_; }
  // Moves this process into the room, and prints any warning. The caller then executes the game.
  void enter(const RunRequest& request) const;
  // Returns the reply of the room's CommandHandler to `words`.
  [[nodiscard]] std::string ask(const std::vector<std::string>& words) const;

 private:
  [[nodiscard]] CommandError silence() const;
  [[nodiscard]] std::string call(const SupervisorMessage& request) const;

  explicit OpenRoom(RoomConnection connection)
      : process_(std::move(connection.process)), channel_(std::move(connection.socket)) {}

  std::string process_;
  SupervisorChannel channel_;
  std::optional<RoomOffer> offer_;
};

}  // namespace relan::launcher
