#pragma once

#include "core/winsock/network.h"
#include "platform/winsock/descriptor.h"

namespace relan::posix_winsock {

// For a TCP socket that is connected, or has started to connect.
std::unique_ptr<winsock::Channel> make_channel(os::EventLoop& loop, os::Fd fd, Endpoint remote,
                                               bool connecting);

}  // namespace relan::posix_winsock
