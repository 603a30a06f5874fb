// What every function of the C API does around its work, and with its arguments.
#pragma once

#include <relan/base.h>

#include <cstring>

#include "apps/librelan/runtime.h"
#include "core/bytes/non_copyable.h"

namespace relan::librelan {

class Locked : NonCopyable {
 public:
  Locked() { platform::lock(); }
  ~Locked() { platform::unlock(); }
};

// Says that the system had no memory or descriptor for us, in both of a thread's errors.
void note_exhaustion(const char* what) noexcept;

// Runs `body` under the lock. If that throws, as it can only for want of some resource, gives `failed`.
template <typename Value, typename Body>
Value call(Value failed, Body body) noexcept {
#ifdef __cpp_exceptions
  try {
#endif
    const Locked locked;
    const Value value = body();
    runtime().settle();
    runtime().scheduler().note_call();
    return value;
#ifdef __cpp_exceptions
  } catch (const std::exception& exception) {
    note_exhaustion(exception.what());
  }
#endif
  return failed;
}

// For a function that gives a relan_result.
template <typename Body>
int call(Body body) noexcept {
  return call<int>(RELAN_NO_MEMORY, body);
}

// Sets what relan_error() gives, and passes `result` on.
int fail(int result, std::string_view text);
inline std::nullptr_t fail(std::string_view text) {
  fail(0, text);
  return nullptr;
}
// For a handle that is stale, or of another kind.
int fail_handle(std::string_view expected);
int fail_null(std::string_view argument);
// RELAN_OK, RELAN_TIMEOUT or RELAN_STUCK.
int result_of(Scheduler::Outcome outcome);

// Whether the `size` that a struct starts with is one that some release could have given it.
bool check_size(const void* sized, size_t known_size, bool is_input);

// A struct from an older program lacks the later fields, which are then zero.
template <typename Sized>
std::optional<Sized> read_sized(const Sized* given) {
  Sized copy{};
  if (given == nullptr) return copy;
  if (!check_size(given, sizeof copy, true)) return std::nullopt;
  std::memcpy(&copy, given, std::min<size_t>(given->size, sizeof copy));
  return copy;
}

// After check_size().
template <typename Sized>
void write_sized(Sized value, Sized& place) {
  value.size = place.size;
  std::memcpy(&place, &value, std::min<size_t>(place.size, sizeof value));
}

inline std::string_view text_or(const char* text, std::string_view otherwise = {}) {
  return text == nullptr ? otherwise : text;
}

inline ByteView view_of(const void* data, size_t size) {
  return {static_cast<const uint8_t*>(data), data == nullptr ? 0 : size};
}

inline MutableBytes space_of(void* data, size_t size) {
  return {static_cast<uint8_t*>(data), data == nullptr ? 0 : size};
}

// Cut to fit, and terminated. `place` may be null.
void write_text(std::string_view text, char* place, size_t capacity);

// Gives the relan_failure, and writes its sentence.
int report(const std::optional<link::Failure>& failure, const link::Url& url, char* text, size_t capacity);

}  // namespace relan::librelan
