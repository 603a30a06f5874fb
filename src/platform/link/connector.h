#pragma once

#include <list>
#include <memory>

#include "core/bytes/non_copyable.h"
#include "platform/os/event_loop.h"
#include "platform/os/socket.h"

namespace relan::link {

// Makes one TCP connection to a host name without blocking. Its addresses are tried in turn, with
// a head start each and side by side after that (RFC 8305), so that a dead IPv6 route costs little.
class Connector : NonCopyable {
 public:
  Connector(os::EventLoop& loop, const std::string& host, uint16_t port);
  // With addresses that are known already. There is at least one.
  Connector(os::EventLoop& loop, std::vector<os::SocketAddress> addresses);

  // Valid once, when a connection has been made.
  os::Fd take_socket() { return std::move(connected_); }
  // All that it had to choose from.
  [[nodiscard]] const std::vector<os::SocketAddress>& addresses() const { return addresses_; }
  // Not empty once every address has failed.
  [[nodiscard]] const std::string& error() const { return error_; }

  void handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const { return next_attempt_; }

 private:
  struct Lookup;
  struct Attempt {
    Attempt(Connector& owner, os::Fd connecting);

    os::Fd socket;
    os::Watch watch;
  };

  void look_up(const std::string& host, uint16_t port);
  void start(os::Resolved resolved);
  void try_next();
  void finish(Attempt& attempt);

  os::EventLoop& loop_;
  std::shared_ptr<Lookup> lookup_;  // shared with the resolver's thread, which may outlive us
  os::Watch lookup_watch_;
  std::vector<os::SocketAddress> addresses_;
  std::vector<os::SocketAddress> untried_;
  std::list<Attempt> attempts_;
  Time next_attempt_ = kNever;
  int last_error_ = 0;
  os::Fd connected_;
  std::string error_;
};

}  // namespace relan::link
