// <relan/host.h>
#include "apps/librelan/host_handle.h"

namespace relan::librelan {
namespace {

// A null handle goes back to none.
int choose(relan_host* host, uint32_t& choice) {
  if (host != nullptr && !runtime().handles().find<HostHandle>(id_of(host))) return fail_handle("host");
  choice = id_of(host);
  return RELAN_OK;
}

template <typename Body>
int describe(relan_host* host, char* text, size_t capacity, Body body) {
  write_text({}, text, capacity);
  return call([&]() -> int {
    runtime().refresh();
    const auto machine =
        host == nullptr ? HostHandle::of_this_thread() : runtime().handles().find<HostHandle>(id_of(host));
    if (machine) return body(*machine);
    return host == nullptr ? fail(RELAN_INVALID, "this thread has no host yet. Call WSAStartup() first.")
                           : fail_handle("host");
  });
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

relan_host* relan_host_create(const relan_host_options* options) {
  return call<relan_host*>(nullptr, [&] {
    const auto given = read_sized(options);
    return handle_of<relan_host>(given ? HostHandle::create(*given) : 0);
  });
}

int relan_host_destroy(relan_host* host) {
  return call([&]() -> int {
    if (!runtime().handles().find<HostHandle>(id_of(host))) return fail_handle("host");
    runtime().refresh();
    runtime().handles().close(id_of(host));
    return RELAN_OK;
  });
}

int relan_host_use(relan_host* host) {
  return call([&] { return choose(host, platform::this_thread().host); });
}

int relan_host_set_default(relan_host* host) {
  return call([&] { return choose(host, runtime().default_host); });
}

int relan_host_failure(relan_host* host, char* text, size_t capacity) {
  return describe(host, text, capacity,
                  [&](const HostHandle& machine) { return machine.explain(text, capacity); });
}

int relan_host_drops(relan_host* host, char* text, size_t capacity) {
  return describe(host, text, capacity, [&](const HostHandle& machine) {
    write_text(machine.drop_summary(), text, capacity);
    return RELAN_OK;
  });
}
