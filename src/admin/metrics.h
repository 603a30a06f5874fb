#pragma once

#include "service/babo/host.h"

namespace relan::admin {

// In Prometheus's text format. No label has outside text. `babo` may be null.
std::string metrics(service::Server& server, service::BaboHost* babo);

}  // namespace relan::admin
