// Implements the clock, relay connections, settings and log of sys.h on the imports of gasm, a third-party
// wasm game runtime. The "runner" is the program that runs the module.
#include <wasi/api.h>

#include <__verbose_abort>

#include "apps/librelan/sys.h"
#include "platform/wasm/gasm.h"

namespace relan::librelan::sys {

// Threads are cooperative and there is no background I/O, so lock() to refresh_by() do nothing.
void lock() {}
void unlock() {}
void yield() {}
void sleep(ThreadObject& /*thread*/, Time /*deadline*/) {}
void wake(ThreadObject& /*thread*/) {}
void poll() {}
void refresh_by(Time /*deadline*/) {}

Time now() { return gasm::now(); }
std::unique_ptr<link::Link> dial(const link::Url& url) { return gasm::dial(url); }
void fill_random(MutableBytes bytes) { require(__wasi_random_get(bytes.data(), bytes.size()) == 0); }
void log(const std::string& line) { relan_gasm_log(line.data(), line.size()); }

// Tries the launch parameter RELAN_URL, say, then relan_url. For compatibility with gasm's own games,
// `relay`, `room` and `netdrop` also work without the prefix.
winsock::SwitchValue read_setting(std::string_view prefix, std::string_view key) {
  const std::string label = std::string(prefix).append(key);
  for (const std::string& name :
       {label, to_lower(label), to_lower(list_contains("RELAY,ROOM,NETDROP", key) ? key : label)}) {
    if (std::string value = gasm::read_param(name); !trim(value).empty()) return {name, std::move(value)};
  }
  return {to_lower(label)};
}

std::string set_ca_file(const char* ca_file) {
  return ca_file == nullptr
             ? ""
             : "in wasm, certificates are for the browser or the runner to trust. Leave `ca_file` out.";
}

// A wasm module has no descriptors, sockets or resolver.
std::unique_ptr<link::UdpSocket> open_udp() { return nullptr; }
std::unique_ptr<ReadinessFd> make_readiness_fd() { return nullptr; }
std::unique_ptr<winsock::SocketBackend> real_network(winsock::Drops& /*drops*/) { return nullptr; }
std::vector<Ipv4> resolve(const std::string& /*name*/) { return {}; }
std::optional<std::string> resolve_address(Ipv4 /*address*/) { return std::nullopt; }

}  // namespace relan::librelan::sys

// Replaces libc++'s abort handlers, which would link in printf and three imports just to explain a trap.
// Weak, so that the application may define its own.
// NOLINTBEGIN(cert-dcl50-cpp,bugprone-reserved-identifier,readability-identifier-naming)
[[gnu::weak]] void std::__libcpp_verbose_abort(const char* /*format*/, ...) { __builtin_trap(); }
extern "C" [[gnu::weak]] void abort_message(const char* /*format*/, ...) { __builtin_trap(); }
// NOLINTEND(cert-dcl50-cpp,bugprone-reserved-identifier,readability-identifier-naming)
