// The system services that librelan needs, implemented in native/ and wasm/. Call them with the library lock
// held, unless noted.
#pragma once

#include <relan/net.h>

#include "apps/librelan/thread.h"
#include "core/link/network.h"
#include "core/winsock/backend.h"
#include "core/winsock/drops.h"
#include "core/winsock/switches.h"

namespace relan::librelan::sys {

#ifdef __wasm__
inline constexpr bool kHasThreads = false;
#else
inline constexpr bool kHasThreads = true;
#endif

void lock();  // takes the library lock, the one mutex that guards all of librelan's state
void unlock();

// now(), this_thread(), yield() and log() need no lock.
Time now();
ThreadObject& this_thread();
void yield();
void log(const std::string& line);
// Reads the environment variable `prefix` + `key`, such as RELAN_URL. In wasm, reads a launch parameter.
winsock::SwitchValue read_setting(std::string_view prefix, std::string_view key);

// Runs `thread->body`, then Scheduler::handle_end(). Returns false if the system is out of resources.
bool start(const std::shared_ptr<ThreadObject>& thread, size_t stack_size);

// For preemptive threads: releases the lock until wake() or the deadline. May return early.
void sleep(ThreadObject& thread, Time deadline);
void wake(ThreadObject& thread);

// Processes the pending I/O events of links and sockets.
void poll();
// Arranges for Runtime::refresh() to be called by `deadline`. Does nothing in wasm.
void refresh_by(Time deadline);

// A descriptor that the application can poll in its own event loop.
class ReadinessFd : NonCopyable {
 public:
  virtual ~ReadinessFd() = default;

  [[nodiscard]] virtual int fd() const = 0;
  virtual void set_readable(bool readable) = 0;
};

// Returns null in wasm.
std::unique_ptr<ReadinessFd> make_readiness_fd();

// A native link truncates a longer message to this size plus one byte, so that the excess can be detected.
inline constexpr size_t kMaxLinkMessage = RELAN_NET_MAX_MESSAGE;

// Opens a WebSocket connection. Never returns null: errors are reported through Link::failure().
std::unique_ptr<link::Link> dial(const link::Url& url);
// These two are as in link::Network. In wasm, open_udp() returns null.
void fill_random(MutableBytes bytes);
std::unique_ptr<link::UdpSocket> open_udp();
// Trusts the CAs in `ca_file`, or the system's store if null. Returns an error message, or an empty string.
std::string set_ca_file(const char* ca_file);

// Returns a backend on the operating system's sockets, or null in wasm. On Windows it only connects out.
std::unique_ptr<winsock::SocketBackend> real_network(winsock::Drops& drops);

// Forward and reverse DNS lookups. Both block, and are called without the lock.
std::vector<Ipv4> resolve(const std::string& name);
std::optional<std::string> resolve_address(Ipv4 address);

}  // namespace relan::librelan::sys
