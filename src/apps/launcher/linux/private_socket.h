// The Unix sockets through which commands reach this user's running rooms. They are in a folder that only
// the user can access, and each is named after the room's pid, followed by a suffix for its purpose.
#pragma once

#include <filesystem>
#include <vector>

#include "platform/os/event_loop.h"

namespace relan::launcher {

// The listening side. Does nothing if there is no private folder.
class PrivateListener : NonCopyable {
 public:
  PrivateListener(os::EventLoop& loop, pid_t pid, std::string_view suffix,
                  std::function<void(os::Fd)> on_client);
  ~PrivateListener();

  // While this is off, new clients wait in the listener's backlog.
  void set_accepting(bool accepting);

 private:
  std::function<void(os::Fd)> on_client_;
  std::filesystem::path path_;
  os::Fd listener_;
  os::Watch watch_;
};

struct RoomConnection {
  std::string process;  // the pid
  os::Fd socket;        // invalid if the room's backlog is full, as when the room has been stopped for long
};

// Connects to each room's socket with `suffix`. Removes the sockets that killed processes left behind.
std::vector<RoomConnection> connect_to_rooms(std::string_view suffix);

// Returns the pid at the other end of a Unix socket, or nullopt if that process is another user's.
std::optional<pid_t> own_peer(int socket);

}  // namespace relan::launcher
