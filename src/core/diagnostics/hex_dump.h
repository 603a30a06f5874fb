// Parses hex dumps of packets, in the formats that people paste.
#pragma once

#include "core/bytes/bytes.h"

namespace relan::diagnostics {

// Consecutive lines of hex: either one packet, or one packet per line.
struct HexBlock {
  size_t first_line = 0;  // from 1
  std::vector<Bytes> lines;
  bool has_offsets = false;
  bool has_odd_digits = false;  // a line had an odd number of digits
};

// Accepts the output of xxd, hexdump, od, tcpdump and Wireshark, plain hex, C arrays and escapes, and log
// lines that contain hex, in ASCII, UTF-8 or UTF-16. Any other line ends a block.
std::vector<HexBlock> read_hex_dump(ByteView file);

}  // namespace relan::diagnostics
