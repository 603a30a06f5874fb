#pragma once

#include <array>
#include <functional>
#include <string>

#include "apps/librelan/objects.h"
#include "core/bytes/bytes.h"
#include "core/bytes/non_copyable.h"

namespace relan::librelan {

// What a thread runs on: a thread of the system, or in wasm a stack of its own.
class Stack : NonCopyable {
 public:
  virtual ~Stack() = default;

  // While threads take turns, the root calls resume(), which returns when the thread has suspended or ended.
  virtual void resume() = 0;
  virtual void suspend() = 0;
  // Leaves Thread::body for good.
  [[noreturn]] virtual void leave() = 0;
};

// The library's record of a thread. Only that thread touches the fields from `error` on.
struct Thread final : Object {
  static constexpr Kind kKind = Kind::kThread;

  Thread() : Object(kKind) {}

  [[nodiscard]] bool is_signalled(const Thread& /*waiter*/) const override { return ended; }

  uint32_t id = 0;
  std::unique_ptr<Stack> stack;    // null unless we made it
  std::function<uint32_t()> body;  // runs without the lock
  uint32_t result = 0;
  bool ended = false;
  bool is_timer = false;
  bool stopping = false;  // a timer whose handle is closed
  void* alarm = nullptr;  // while it is in platform::sleep()
  uint32_t host = 0;      // zero for the default

  std::string error;
  uint32_t calls = 0;  // since it last waited
  int socket_error = 0;
  int (*blocking_hook)() = nullptr;
  void (*before_sleep)() = nullptr;
  bool never_blocks = false;  // whatever a socket's mode: for overlapped I/O
  bool in_hook = false;
  bool cancelled = false;  // by the hook
  // What inet_ntoa() and each kind of getXbyY call last gave.
  std::array<char, 16> address_text{};
  Bytes host_entry;
  Bytes service_entry;
  Bytes protocol_entry;
};

}  // namespace relan::librelan
