#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "platform/os/fd.h"

namespace relan::launcher {

// What relan and its keeper say to each other.
struct Note {
  enum class Kind : uint8_t {
    // Calls to the keeper. Each gets one answer.
    kBuild,       // the ids are mapped; answered with the descriptors of a NamespaceFds
    kSetAddress,  // value: the address
    kStart,       // value: whether the game leads a process group; answered with its id
    kSocket,      // answered with a TCP socket of the hub
    // Answers.
    kDone,
    kFailed,  // value: the exit code; text: the message
    // Not answered.
    kSignal,     // to the keeper; value: the signal to pass on
    kJobSignal,  // the same, for a signal that all of relan's process group has had
    kStopped,    // from the keeper; value: the signal that stopped the game
    kResumed,    // from the keeper
    kExited,     // from the keeper; value: the game's wait status
    kAllGone,    // from the keeper: nothing that the game started is left
  };

  Kind kind = Kind::kDone;
  int value = 0;
  std::string text;
  std::vector<os::Fd> fds;
};

// One end of a socket pair that carries notes between two processes of ours.
class Channel {
 public:
  static constexpr size_t kMaxText = 2048;
  static constexpr size_t kMaxFds = 4;

  Channel() = default;
  static std::pair<Channel, Channel> make_pair();

  // Never blocks. A note for a process that has gone is lost; receive() tells of that.
  void send(const Note& note) const;
  // Blocks. Gives nothing once the other end has closed.
  [[nodiscard]] std::optional<Note> receive() const;
  // Whether receive() would return at once, after waiting this long at most.
  [[nodiscard]] bool ready(int timeout_ms = 0) const;

  [[nodiscard]] int fd() const { return socket_.get(); }

 private:
  explicit Channel(int fd) : socket_(fd) {}

  os::Fd socket_;
};

}  // namespace relan::launcher
