#pragma once

#include "core/bytes/text.h"
#include "platform/os/fd.h"

namespace relan::launcher {

// A message between relan and the supervisor, the helper process that is the game's parent (supervisor.h).
// The two processes of a split ShellJob also use kSignal, kJobSignal and kStopped. "relan run" uses the
// same format (request_socket.h).
struct SupervisorMessage {
  enum class Kind : uint8_t {
    // Requests to the supervisor. Each gets one reply.
    kBuild,  // value: whether --internet is set; send once the IDs are mapped; the reply has a NamespaceFds
    kSetAddress,   // value: the game's IPv4 address
    kSetHostName,  // text: the game's host name; this request alone gets no reply
    kHideSocket,   // text: the path of a Unix socket; the reply's value is 0, or the errno of the failure
    kStart,        // value: StartFlags; fds: the command, from write_words(); the reply has the game's pid
    kPrompt,       // as kStart, for ask_for_next_game(); text and fds: that function's arguments
    kNamespaces,   // the reply has the descriptors of a RoomNamespaces
    kSocket,       // value: whether for IPv6; the reply has a TCP socket that can connect to the game
    // Replies.
    kDone,
    kFailed,  // value: the exit code; text: the message
    // Events, which get no reply. relan sends the first three, and the supervisor sends the others.
    kSignal,     // value: the signal to forward
    kJobSignal,  // value: a signal that relan's whole process group has received
    kResume,     // continue the game
    kStopped,    // value: the signal that stopped the game
    kResumed,    // the game has continued after a stop
    kExited,     // value: the game's wait status
    kAllEnded,   // no process of the game is left
  };

  enum StartFlags : uint8_t {
    kOwnGroup = 1,  // the new process leads a process group
    kIsLast = 2,    // no later process needs standard input and output
  };

  static constexpr size_t kMaxText = 2048;  // a longer text is cut

  Kind kind = Kind::kDone;
  int value = 0;
  std::string text;
  std::vector<os::Fd> fds;
};

// One end of a Unix socket pair that carries SupervisorMessages, with their descriptors.
class SupervisorChannel {
 public:
  SupervisorChannel() = default;
  explicit SupervisorChannel(os::Fd socket) : socket_(std::move(socket)) {}
  static std::pair<SupervisorChannel, SupervisorChannel> make_pair();

  // Never blocks. Errors are ignored: receive() detects that the other process has exited.
  void send(const SupervisorMessage& message) const;
  // Blocks. Returns nullopt once the other end has closed.
  [[nodiscard]] std::optional<SupervisorMessage> receive() const;
  // Waits up to `timeout_ms`, and returns whether receive() would not block.
  [[nodiscard]] bool ready(int timeout_ms = 0) const;

  [[nodiscard]] int fd() const { return socket_.get(); }

 private:
  os::Fd socket_;
};

}  // namespace relan::launcher
