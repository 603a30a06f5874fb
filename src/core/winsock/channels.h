// The Channel implementations of a room network.
#pragma once

#include "core/lan/streams.h"
#include "core/winsock/network.h"

namespace relan::winsock {

// A connection to another member. `streams` and `clock` must outlive the channel.
std::unique_ptr<Channel> make_stream_channel(lan::Streams& streams, lan::StreamId id, Ipv4 own_address,
                                             const Time& clock);

// Returns both ends of a connection within this machine, the connecting end first.
std::array<std::unique_ptr<Channel>, 2> make_local_channels(Endpoint caller, Endpoint listener);

// A connection that has already failed. A non-blocking game expects the error later, from select().
std::unique_ptr<Channel> make_failed_channel(int error);

}  // namespace relan::winsock
