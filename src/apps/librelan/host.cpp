// Implements <relan/host.h>. A host is one emulated machine, with its own WinSock sockets and address.
#include "apps/librelan/host_handle.h"

namespace relan::librelan {
namespace {

// A null `host` clears the selection.
int select_host(relan_host* host, uint32_t& choice) {
  if (host != nullptr && !find_handle<HostHandle>(host)) return fail_handle("host");
  choice = id_of(host);
  return RELAN_OK;
}

template <typename Body>
int query_host(relan_host* host, char* text, size_t capacity, Body body) {
  write_text({}, text, capacity);
  return call([&]() -> int {
    runtime().refresh();
    const auto handle = host == nullptr ? HostHandle::of_this_thread() : find_handle<HostHandle>(host);
    if (handle) return invoke_body<int>(body, *handle);
    return host == nullptr ? fail(RELAN_INVALID, "this thread has no host yet. Call WSAStartup() first.")
                           : fail_handle("host");
  });
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

relan_host* relan_host_create(const relan_host_options* options) {
  return create_call<relan_host>(
      options, [](const auto& validated) { return handle_of(HostHandle::create(validated)); });
}

int relan_host_destroy(relan_host* host) { return close_handle<HostHandle>(host); }

int relan_host_use(relan_host* host) {
  return call([&] { return select_host(host, sys::this_thread().host); });
}

int relan_host_set_default(relan_host* host) {
  return call([&] { return select_host(host, runtime().default_host); });
}

int relan_host_failure(relan_host* host, char* text, size_t capacity) {
  return query_host(host, text, capacity,
                    [&](const HostHandle& handle) { return handle.explain(text, capacity); });
}

int relan_host_drops(relan_host* host, char* text, size_t capacity) {
  return query_host(host, text, capacity,
                    [&](const HostHandle& handle) { write_text(handle.drop_summary(), text, capacity); });
}
