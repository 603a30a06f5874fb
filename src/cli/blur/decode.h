#pragma once

#include <cstdio>
#include <ostream>

namespace relan::cli {

// Describes Blur's datagrams in a pcap or pcapng file or a hex dump, and closes it. It throws launch::Error
// if there is none, or after those before a cut.
void decode_blur_file(FILE* file, std::ostream& output);

}  // namespace relan::cli
