// Implements <relan/base.h> and the helpers of call.h.
#include "apps/librelan/call.h"

namespace relan::librelan {

void report_exhaustion(const char* what) noexcept {
  ThreadObject& thread = sys::this_thread();
  thread.socket_error = RELAN_WSAENOBUFS;
  // Truncated to the string's capacity, since allocating could fail again.
  thread.error.assign(what, std::min(std::strlen(what), thread.error.capacity()));
}

int fail(int result, std::string_view text) {
  sys::this_thread().error = text;
  return result;
}

int fail_handle(std::string_view expected) {
  return fail(RELAN_INVALID, std::string("the handle is not that of an open ")
                                 .append(expected)
                                 .append(". It may have been closed already."));
}

int fail_null(std::string_view argument) {
  return fail(RELAN_INVALID, std::string(argument).append(" must not be NULL."));
}

int result_of(Scheduler::Outcome outcome) {
  if (outcome == Scheduler::Outcome::kDone) return RELAN_OK;
  if (outcome == Scheduler::Outcome::kTimeout) return fail(RELAN_TIMEOUT, "the wait timed out.");
  return fail(RELAN_STUCK,
              "nothing could end this wait. In wasm, wait on a thread of relan_thread_create(), and call "
              "relan_frame() in each frame.");
}

// A newer caller's extra input fields are accepted as long as they are zero.
bool check_size(const void* sized, size_t known_size, bool is_input) {
  constexpr size_t kLargest = 4096;
  uint32_t size = 0;
  std::memcpy(&size, sized, sizeof size);
  if (size < 2 * sizeof size || size % sizeof size != 0 || size > kLargest) {
    fail("the struct's `size` is wrong. Set it to sizeof the struct.");
    return false;
  }
  const ByteView unknown = view_of(sized, size).subspan(std::min<size_t>(size, known_size));
  if (!is_input || std::ranges::all_of(unknown, [](uint8_t byte) { return byte == 0; })) return true;
  fail("the struct sets fields that this version of librelan does not know. Use a newer one.");
  return false;
}

void write_text(std::string_view text, char* place, size_t capacity) {
  if (place != nullptr && capacity > 0) place[text.copy(place, capacity - 1)] = '\0';
}

int write_failure(const std::optional<link::Failure>& failure, const link::Url& url, char* text,
                  size_t capacity) {
  static_assert(static_cast<int>(link::Failure::Kind::kPlainOnly) + 1 == RELAN_FAILURE_PLAIN_ONLY);
  write_text(failure ? link::explain(*failure, url) : "", text, capacity);
  return failure ? static_cast<int>(failure->kind) + 1 : RELAN_FAILURE_NONE;
}

}  // namespace relan::librelan

using namespace relan::librelan;

const char* relan_version() { return RELAN_VERSION; }

const char* relan_error() { return sys::this_thread().error.c_str(); }

void relan_set_log(void (*log)(void* user, const char* line), void* user) {
  call([&] { runtime().log = {log, user}; });
}
