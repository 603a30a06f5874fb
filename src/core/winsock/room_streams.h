// The ByteStream implementations of a room network.
#pragma once

#include "core/lan/streams.h"
#include "core/winsock/backend.h"

namespace relan::winsock {

// A connection to another member. `streams` and `clock` must outlive the stream.
std::unique_ptr<ByteStream> make_room_stream(lan::Streams& streams, lan::StreamId id, Ipv4 own_address,
                                             const Time& clock);

// Returns both ends of a connection within this machine, the connecting end first.
std::array<std::unique_ptr<ByteStream>, 2> make_local_streams(Endpoint caller, Endpoint listener);

// A connection that has already failed. A non-blocking game expects the error later, from select().
std::unique_ptr<ByteStream> make_failed_stream(int error);

}  // namespace relan::winsock
