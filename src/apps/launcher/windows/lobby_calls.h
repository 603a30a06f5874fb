// Links each DirectPlay lobby program with the games that it starts. Call with the library lock held.
#pragma once

#include "apps/launcher/windows/broker_client.h"

namespace relan::windows {

uint32_t serve_lobby_call(BrokerRequest& request);
void close_lobby_links(const BrokerClient& exited);

}  // namespace relan::windows
