// The connections of a room network.
#pragma once

#include "core/lan/streams.h"
#include "core/winsock/network.h"

namespace relan::winsock {

// To another member. `streams` and `clock` must outlive it.
std::unique_ptr<Channel> make_stream_channel(lan::Streams& streams, lan::StreamId id, Ipv4 own_address,
                                             const Time& clock);

// Both ends of one within the machine, the caller's first.
std::array<std::unique_ptr<Channel>, 2> make_local_channels(Endpoint caller, Endpoint listener);

// One that was never made. A game that does not block expects to hear of that later, from select().
std::unique_ptr<Channel> make_failed_channel(int error);

}  // namespace relan::winsock
