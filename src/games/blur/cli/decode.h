#pragma once

#include <cstdio>
#include <memory>
#include <ostream>

namespace relan::cli {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

// Describes Blur's datagrams in a pcap or pcapng file or a hex dump. It throws launcher::Error
// if there is none, or after those before a cut.
void decode_blur_file(File file, std::ostream& output);

}  // namespace relan::cli
