// Packets in hex, as people paste them.
#pragma once

#include "core/bytes/bytes.h"

namespace relan::diagnostics {

// Lines that follow one another. They are one packet, unless each is a packet of its own.
struct HexBlock {
  size_t first_line = 0;  // from 1
  std::vector<Bytes> lines;
  bool has_offsets = false;
  bool lacks_a_digit = false;  // a line had an odd number of them
};

// It reads the dumps of xxd, hexdump, od, tcpdump and Wireshark, plain hex, C arrays and escapes, and lines
// of a log with hex in them; in ASCII, UTF-8 or UTF-16. Any other line ends a block.
std::vector<HexBlock> read_hex_dump(ByteView file);

}  // namespace relan::diagnostics
