// The platform's clock, switches and log, in wasm.
#include <__verbose_abort>

#include "apps/librelan/platform.h"
#include "apps/librelan/wasm/imports.h"

namespace relan::librelan::platform {

// Only one thread runs at a time, and nothing happens unless it calls.
void lock() {}
void unlock() {}
void yield() {}
void sleep(Thread& /*thread*/, Time /*deadline*/) {}
void wake(Thread& /*thread*/) {}
void poll() {}
void refresh_by(Time /*deadline*/) {}

// A runner's clock may start at zero, which to us means "at once".
Time now() {
  return Time(std::chrono::hours(1) + Duration(static_cast<int64_t>(relan_gasm_time_ms() * 1000)));
}

void log(const std::string& line) { relan_gasm_log(line.data(), line.size()); }

std::string read_param(const std::string& name) {
  std::string value;
  value.resize(static_cast<size_t>(std::max(relan_gasm_param(name.data(), name.size(), value.data(), 0), 0)));
  if (!value.empty()) relan_gasm_param(name.data(), name.size(), value.data(), value.size());
  return value;
}

// RELAN_URL or relan_url. The three that gasm's own games take need no prefix.
winsock::Setting read_setting(std::string_view prefix, std::string_view key) {
  const std::string label = std::string(prefix).append(key);
  for (const std::string& name :
       {label, to_lower(label), to_lower(list_contains("RELAY,ROOM,NETDROP", key) ? key : label)}) {
    if (std::string value = read_param(name); !trim(value).empty()) return {name, std::move(value)};
  }
  return {to_lower(label)};
}

std::string trust(const char* ca_file) {
  return ca_file == nullptr
             ? ""
             : "in wasm, certificates are for the browser or the runner to trust. Leave `ca_file` out.";
}

std::unique_ptr<Signal> make_signal() { return nullptr; }
std::unique_ptr<winsock::Network> own_network(winsock::Drops& /*drops*/) { return nullptr; }
winsock::Result<std::vector<Ipv4>> resolve(const std::string& /*name*/) {
  return winsock::Error{RELAN_WSAHOST_NOT_FOUND};
}
std::optional<std::string> resolve_address(Ipv4 /*address*/) { return std::nullopt; }

}  // namespace relan::librelan::platform

// The C++ runtime's own would bring in printf and three imports, only to say why it traps. A port may have
// its own of each.
// NOLINTBEGIN(cert-dcl50-cpp,bugprone-reserved-identifier,readability-identifier-naming)
[[gnu::weak]] void std::__libcpp_verbose_abort(const char* /*format*/, ...) { __builtin_trap(); }
extern "C" [[gnu::weak]] void abort_message(const char* /*format*/, ...) { __builtin_trap(); }
// NOLINTEND(cert-dcl50-cpp,bugprone-reserved-identifier,readability-identifier-naming)
