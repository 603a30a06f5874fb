// Opens a TCP connection to a host name without blocking. Attempts on the host's addresses start 250 ms apart
// and then race (Happy Eyeballs, RFC 8305), so that a dead IPv6 route costs little time.
#pragma once

#include <list>
#include <memory>

#include "core/bytes/non_copyable.h"
#include "platform/os/event_loop.h"
#include "platform/os/socket.h"

namespace relan::link {

class TcpConnector : NonCopyable {
 public:
  TcpConnector(os::EventLoop& loop, const std::string& host, uint16_t port);
  // Skips the DNS lookup. `addresses` must not be empty.
  TcpConnector(os::EventLoop& loop, std::vector<os::SocketAddress> addresses);

  // Returns the connected socket once, and an invalid Fd before and after.
  os::Fd take_socket() { return std::move(connected_); }
  // Every candidate address, tried or not.
  [[nodiscard]] const std::vector<os::SocketAddress>& addresses() const { return addresses_; }
  // Empty until the lookup or every address has failed.
  [[nodiscard]] const std::string& error() const { return error_; }

  void handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const { return next_attempt_; }

 private:
  struct Lookup;
  struct Attempt {
    Attempt(TcpConnector& owner, os::Fd connecting);

    os::Fd socket;
    os::Watch watch;
  };

  void start(os::Resolved resolved);
  void try_next();
  void finish(Attempt& attempt);

  os::EventLoop& loop_;
  std::shared_ptr<Lookup> lookup_;  // shared with the resolver thread, which may outlive this object
  os::Watch lookup_watch_;
  std::vector<os::SocketAddress> addresses_;
  size_t next_address_ = 0;  // index of the first untried address
  std::list<Attempt> attempts_;
  Time next_attempt_ = kNever;
  int last_error_ = 0;
  os::Fd connected_;
  std::string error_;
};

}  // namespace relan::link
