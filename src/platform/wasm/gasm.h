// The functions that the wasm module imports, and C++ wrappers for them. They are defined by gasm, a
// third-party wasm game runtime. The "runner" supplies them: gasm's host program, or relan's package in js/.
#pragma once

#include "core/link/link.h"

#define RELAN_IMPORT(module, name) extern "C" __attribute__((import_module(module), import_name(name)))

RELAN_IMPORT("gasm", "log") void relan_gasm_log(const char* text, size_t size);
RELAN_IMPORT("gasm", "time_ms") double relan_gasm_time_ms();
RELAN_IMPORT("gasm", "param")
int32_t relan_gasm_param(const char* name, size_t size, char* value, size_t capacity);

RELAN_IMPORT("gasm:net", "open") int32_t relan_gasm_open(const char* url, size_t size);
RELAN_IMPORT("gasm:net", "state") int32_t relan_gasm_state(int32_t connection);
RELAN_IMPORT("gasm:net", "send")
int32_t relan_gasm_send(int32_t connection, const uint8_t* data, size_t size);
RELAN_IMPORT("gasm:net", "recv")
int32_t relan_gasm_recv(int32_t connection, uint8_t* buffer, size_t capacity);
RELAN_IMPORT("gasm:net", "close") void relan_gasm_close(int32_t connection);

namespace relan::gasm {

Time now();
// Returns a launch parameter, wasm's stand-in for an environment variable, or an empty string if unset.
std::string read_param(const std::string& name);
// Opens a link over gasm:net. Never returns null: errors are reported through Link::failure().
std::unique_ptr<link::Link> dial(const link::Url& url);

}  // namespace relan::gasm
