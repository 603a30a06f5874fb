#pragma once

#include "api/wsa.h"

namespace relan::api {

// It lets go of the lock while the system's resolver works.
Result<winsock::Host::Names> look_up(Machine& machine, std::string_view name);

}  // namespace relan::api
