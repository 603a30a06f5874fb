#pragma once

#include "games/babo/server/host.h"

namespace relan::admin {

// In Prometheus's text format. No label has outside text. `babo` may be null.
std::string metrics(server::Server& server, server::BaboHost* babo);

}  // namespace relan::admin
