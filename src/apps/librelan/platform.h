// All that differs between a POSIX system and wasm. The functions need the library's lock unless they say
// not.
#pragma once

#include <relan/net.h>

#include "apps/librelan/thread.h"
#include "core/bytes/non_copyable.h"
#include "core/link/link.h"
#include "core/winsock/drops.h"
#include "core/winsock/network.h"
#include "core/winsock/switches.h"

namespace relan::librelan::platform {

#ifdef __wasm__
inline constexpr bool kHasThreads = false;
#else
inline constexpr bool kHasThreads = true;
#endif

void lock();
void unlock();

// These need no lock.
Time now();
Thread& this_thread();
void yield();
void log(const std::string& line);
winsock::Setting read_setting(std::string_view prefix, std::string_view key);

// Starts `thread->body`, and calls Scheduler::handle_end() after it. False if the system has no room.
bool start(const std::shared_ptr<Thread>& thread, size_t stack_size);

// Where threads run at once: lets go of the lock until wake() or the deadline. It may return sooner.
void sleep(Thread& thread, Time deadline);
void wake(Thread& thread);

// Takes in what the system has for the links and sockets.
void poll();
// Sees to it that Runtime::refresh() is called by then, if that can be done.
void refresh_by(Time deadline);

// A descriptor for a port's own event loop.
class Signal : NonCopyable {
 public:
  virtual ~Signal() = default;

  [[nodiscard]] virtual int fd() const = 0;
  virtual void set_readable(bool readable) = 0;
};

// Null in wasm.
std::unique_ptr<Signal> make_signal();

// Of a longer message, a link gives one byte more than this.
inline constexpr size_t kMaxLinkMessage = RELAN_NET_MAX_MESSAGE;

// It never fails: the link says why it did.
std::unique_ptr<link::Link> dial(const link::Url& url);
// Gives what is wrong with the file, or nothing. With no file it goes back to the system's store.
std::string trust(const char* ca_file);

// Null if the machine has none that we can use.
std::unique_ptr<winsock::Network> own_network(winsock::Drops& drops);

// These block, and are called without the lock.
winsock::Result<std::vector<Ipv4>> resolve(const std::string& name);
std::optional<std::string> resolve_address(Ipv4 address);

}  // namespace relan::librelan::platform
