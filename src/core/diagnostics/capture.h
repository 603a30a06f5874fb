#pragma once

#include <map>

#include "core/diagnostics/packet_info.h"

namespace relan::diagnostics {

// Encodes LAN traffic as pcap records of Ethernet frames. The room carries no Ethernet, IP or TCP headers, so
// they are synthesized: sequence numbers start at zero, and every byte is acknowledged at once.
class Capture {
 public:
  static constexpr size_t kMaxStreams = 4096;

  static Bytes file_header();

  // `time` counts from the Unix epoch.
  Bytes record(const PacketInfo& packet, Duration time);

 private:
  // One direction of a stream.
  struct Flow {
    uint32_t next = 0;  // sequence number
    bool has_ended = false;
  };
  using Key = std::tuple<PacketInfo::Protocol, bool, Endpoint, Endpoint>;  // the flag is for IPv6

  Bytes stream_frame(const PacketInfo& packet);

  std::map<Key, Flow> flows_;
};

}  // namespace relan::diagnostics
