// Starts a relay server, and explains a failure to bind.
#pragma once

#include "apps/relay/server/server.h"

namespace relan::cli {

inline constexpr const char* kDefaultListenAddress = "0.0.0.0:9000";

// Returns where a program on this machine reaches a server that listens at `address`.
inline os::SocketAddress on_this_machine(const os::SocketAddress& address) {
  return address.is_unspecified() ? os::SocketAddress(Endpoint{kLoopback, address.port()}) : address;
}

// `protocol` precedes the address in the message, such as "UDP ".
inline std::runtime_error cannot_listen(const os::SocketAddress& address, int error,
                                        const std::string& protocol = {}) {
  std::string remedy = "Use an address of this machine, or 0.0.0.0 for all of them.";
  if (error == os::kAddressInUse)
    remedy = "Stop the program that has the port, or choose another; 0 picks a free one.";
  if (error == os::kDenied) remedy = "Choose a port above 1023.";
  return std::runtime_error("cannot listen on " + protocol + address.to_string() + ": " +
                            os::describe(error) + ". " + remedy);
}

// Throws std::runtime_error, with the remedy, if the address cannot be bound.
inline std::unique_ptr<server::Server> listen(os::EventLoop& loop, const server::ServerOptions& options) {
  try {
    return std::make_unique<server::Server>(loop, options);
  } catch (const std::system_error& failure) {
    throw cannot_listen(options.address, failure.code().value());
  }
}

}  // namespace relan::cli
