// Name lookups: their calls to relan.exe, and the threads on which the asynchronous ones run.
#pragma once

#include <optional>

#include "apps/windows_dll/api_hooks.h"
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

// Runs `lookup` on a new thread, since the resolver of --internet may take seconds. Passes and returns the
// request's handle. Returns null if too many lookups are running.
HANDLE start_lookup(std::function<void(HANDLE)> lookup);
// Returns true only for the first call with a handle. The lookup's thread calls this before it delivers the
// result, and a cancellation calls it too.
bool claim_lookup(HANDLE request);

// Returns the endpoints that getaddrinfo() would. On failure, returns none and sets the last error.
std::vector<SOCKADDR_INET> find_endpoints(const std::optional<std::string>& node,
                                          const std::optional<std::string>& service, const addrinfo& hints,
                                          std::string* canonical_name = nullptr);

// name_hooks() includes these lists.
ApiHooks address_info_hooks();
ApiHooks connect_by_name_hooks();
ApiHooks name_space_hooks();

}  // namespace relan::windows::dll
