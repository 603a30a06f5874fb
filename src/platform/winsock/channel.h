#pragma once

#include "core/winsock/network.h"
#include "platform/winsock/descriptor.h"

namespace relan::posix_winsock {

// Wraps a connected or connecting POSIX TCP socket as a winsock::Channel.
std::unique_ptr<winsock::Channel> make_channel(os::EventLoop& loop, os::Fd fd, Endpoint remote,
                                               bool connecting);

}  // namespace relan::posix_winsock
