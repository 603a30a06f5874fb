#pragma once

#include <map>

#include "core/diagnostics/packet_info.h"

namespace relan::diagnostics {

// Makes the records of a pcap file, as an Ethernet adapter would have seen the LAN. The room carries no
// headers, so they are made up: a stream's numbers start at zero, and its bytes are acknowledged as they
// pass.
class Capture {
 public:
  static constexpr size_t kMaxStreams = 4096;

  static Bytes file_header();

  // `time` is since 1970.
  Bytes record(const PacketInfo& seen, Duration time);

 private:
  // Of a stream, in one direction.
  struct Flow {
    uint32_t next = 0;
    bool has_ended = false;
  };
  using Key = std::tuple<PacketInfo::Protocol, Endpoint, Endpoint>;

  Bytes stream_frame(const PacketInfo& seen);

  std::map<Key, Flow> flows_;
};

}  // namespace relan::diagnostics
