// Every setting of "relan serve". Each writes to the options that it was made for.
#pragma once

#include "apps/cli/linux/serve_options.h"
#include "apps/cli/linux/settings.h"

namespace relan::cli {

std::vector<Setting> settings_of(ServeOptions& options, Dialect dialect);

// The same settings, from the variables of openbv's server.
Source read_openbv_environment();

}  // namespace relan::cli
