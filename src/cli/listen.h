#pragma once

#include "service/server.h"

namespace relan::cli {

inline constexpr const char* kDefaultListenAddress = "0.0.0.0:9000";

// Throws std::runtime_error, with the remedy, if the address cannot be bound.
inline std::unique_ptr<service::Server> listen(os::EventLoop& loop, const service::ServerOptions& options) {
  try {
    return std::make_unique<service::Server>(loop, options);
  } catch (const std::system_error& failure) {
    const int error = failure.code().value();
    std::string remedy = "Use an address of this machine, or 0.0.0.0 for all of them.";
    if (error == EADDRINUSE)
      remedy = "Stop the program that has the port, or choose another; 0 picks a free one.";
    if (error == EACCES) remedy = "Choose a port above 1023.";
    throw std::runtime_error("cannot listen on " + options.address.to_string() + ": " + os::describe(error) +
                             ". " + remedy);
  }
}

}  // namespace relan::cli
