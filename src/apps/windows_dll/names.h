// Forwards name lookups to relan.exe.
#pragma once

#include <optional>

#include "apps/windows_dll/broker_call.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {

// Runs a call that returns a LookupResult. On failure, returns nullopt and sets the last error.
inline std::optional<LookupResult> look_up_names(BrokerCall call, std::string_view query = {}) {
  std::string buffer(query.substr(0, 1024));
  buffer.resize(std::max(buffer.size() + 1, sizeof(LookupResult)));
  int size = static_cast<int>(buffer.size());
  if (call.data_in_out(buffer.data(), &size).run_if_started() != 0) return std::nullopt;
  return winsock::load<LookupResult>(bytes_of(buffer));
}

}  // namespace relan::windows::dll
