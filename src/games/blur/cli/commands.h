// The commands of "relan blur".
#pragma once

#include "apps/cli/arguments.h"

namespace relan::cli {

int blur_scan(const Words& words);
int blur_host(const Words& words);
int blur_join(const Words& words);
int blur_doctor(const Words& words);
int blur_decode(const Words& words);

// The only positional word, if there is one. Throws UsageError.
std::optional<Ipv4> host_address_in(const Words& positional);

}  // namespace relan::cli
