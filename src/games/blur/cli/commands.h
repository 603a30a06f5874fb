// Entry points of the "relan blur" commands.
#pragma once

#include "apps/cli/arguments.h"

namespace relan::blur {

using cli::Arguments, cli::UsageError, cli::Words;

int blur_scan(const Words& words);
int blur_host(const Words& words);
int blur_join(const Words& words);
int blur_doctor(const Words& words);
int blur_decode(const Words& words);

// Parses the optional ADDRESS argument. Throws UsageError.
std::optional<Ipv4> host_address_in(const Words& positional);

}  // namespace relan::blur

namespace relan::cli {
using blur::blur_scan, blur::blur_host, blur::blur_join, blur::blur_doctor, blur::blur_decode;
}  // namespace relan::cli
