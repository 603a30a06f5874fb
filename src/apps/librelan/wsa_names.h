#pragma once

#include "apps/librelan/wsa.h"

namespace relan::librelan {

// It lets go of the lock while the system's resolver works.
Result<winsock::Host::Names> look_up(HostHandle& machine, std::string_view name);

}  // namespace relan::librelan
