#pragma once

#include <vector>

#include "core/bytes/bytes.h"
#include "platform/os/event_loop.h"

namespace relan::launcher {

// Copies bytes in both directions between two connected, non-blocking stream sockets. Between Unix sockets it
// also passes on descriptors, as X11 and D-Bus require. Each direction holds one read of up to 64 KiB, so a
// slow reader makes the writer wait.
class SocketSplice : NonCopyable {
 public:
  // `done` is called once both directions have ended, and may destroy the splice.
  SocketSplice(os::EventLoop& loop, os::Fd one, os::Fd other, std::function<void()> done);

 private:
  // A socket, and what has been read from it.
  struct End {
    End(SocketSplice& splice, os::EventLoop& loop, os::Fd connected);

    os::Fd socket;
    os::Watch watch;
    bool is_unix = false;
    Bytes buffer;
    ByteView unsent;          // within `buffer`
    std::vector<os::Fd> fds;  // go with the first byte of `unsent`
    bool has_ended = false;   // nothing more is read
  };

  void run();
  // Returns false if `from` was reset.
  static bool copy(End& from, End& to);
  static ssize_t read_from(End& from);
  static ssize_t write_to(End& to, End& from);

  End one_;
  End other_;
  std::function<void()> done_;
};

}  // namespace relan::launcher
