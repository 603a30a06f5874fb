#pragma once

#include "real/descriptor.h"
#include "winsock/network.h"

namespace relan::real {

// For a TCP socket that is connected, or has started to connect.
std::unique_ptr<winsock::Channel> make_channel(os::EventLoop& loop, os::Fd fd, Endpoint remote,
                                               bool connecting);

}  // namespace relan::real
