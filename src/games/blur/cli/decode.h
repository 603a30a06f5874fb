// Reads capture files and hex dumps for "relan blur decode".
#pragma once

#include <cstdio>
#include <memory>
#include <ostream>

namespace relan::blur {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

// Describes Blur's datagrams in a pcap or pcapng file or a hex dump. Throws launcher::CommandError if there
// are none, or if the file is truncated; the datagrams before the truncation are written first.
void decode_blur_file(File file, std::ostream& output);

}  // namespace relan::blur
