// Wrappers for the functions of the C API: locking, handle lookup, argument checks and error reporting.
#pragma once

#include "apps/librelan/runtime.h"
#include "core/winsock/addresses.h"

namespace relan::librelan {

using winsock::space_of;
using winsock::text_or;
using winsock::view_of;

class LibraryLock : NonCopyable {
 public:
  LibraryLock() { sys::lock(); }
  ~LibraryLock() { sys::unlock(); }
};

// Reports a lack of memory or descriptors in both relan_error() and the thread's WinSock error.
void report_exhaustion(const char* what) noexcept;

// Calls `body`. A body that returns void yields zero, which means success in every API of librelan.
template <typename Value, typename Body, typename... Arguments>
Value invoke_body(Body& body, Arguments&... arguments) {
  if constexpr (std::is_void_v<decltype(body(arguments...))>) {
    body(arguments...);
    return Value(0);
  } else {
    return body(arguments...);
  }
}

// Runs `body` under the library lock. Returns `failed` on an exception, which means resource exhaustion.
template <typename Value, typename Body>
Value call(Value failed, Body body) noexcept {
#ifdef __cpp_exceptions
  try {
#endif
    const LibraryLock locked;
    const Value value = invoke_body<Value>(body);
    runtime().settle();
    scheduler().note_call();
    return value;
#ifdef __cpp_exceptions
  } catch (const std::exception& exception) {
    report_exhaustion(exception.what());
  }
#endif
  return failed;
}

// For a function that returns a relan_result.
template <typename Body>
int call(Body body) noexcept {
  return call<int>(RELAN_NO_MEMORY, body);
}

// Sets the error text (this thread's relan_error()), and returns `result`.
int fail(int result, std::string_view text);
inline std::nullptr_t fail(std::string_view text) {
  fail(0, text);
  return nullptr;
}
// fail_handle() and fail_null() set the error text and return RELAN_INVALID. `expected` is a kind of handle.
int fail_handle(std::string_view expected);
int fail_null(std::string_view argument);
// Returns RELAN_OK, RELAN_TIMEOUT or RELAN_STUCK.
int result_of(Scheduler::Outcome outcome);

// Validates a versioned struct: one that starts with its own size, so that later versions can add fields.
// Returns false and sets the error text on failure.
bool check_size(const void* sized, size_t known_size, bool is_input);

// Checks a struct that the call will fill. Sets the error text if the result is false.
template <typename Sized>
bool check_output(const Sized* output, std::string_view argument) {
  if (output == nullptr) fail_null(argument);
  return output != nullptr && check_size(output, sizeof *output, false);
}

// Copies a versioned struct. Fields that an older caller lacks are zero. Null yields all zeros.
template <typename Sized>
std::optional<Sized> read_sized(const Sized* original) {
  Sized copy{};
  if (original == nullptr) return copy;
  if (!check_size(original, sizeof copy, true)) return std::nullopt;
  std::memcpy(&copy, original, std::min<size_t>(original->size, sizeof copy));
  return copy;
}

// Writes as many fields as the caller's struct has. Call check_size() first.
template <typename Sized>
void write_sized(Sized value, Sized& place) {
  value.size = place.size;
  std::memcpy(&place, &value, std::min<size_t>(place.size, sizeof value));
}

// Returns a new handle. If the table is full, sets the error text, closes `object` if it is of a kind that
// uses the network, and returns null.
void* add_handle(const std::shared_ptr<HandleObject>& object);
// Returns the open object of that kind and name, or null. An empty name matches nothing.
std::shared_ptr<NamedObject> find_named(HandleKind kind, std::string_view name);

template <typename Type>
std::shared_ptr<Type> find_handle(const void* handle) {
  return handles().find<Type>(id_of(handle));
}

// Runs `body` on the object behind `handle`, under the library lock. Pending network input is processed first
// if the object uses the network. `Codes` supplies the results for a bad handle and for a lack of memory.
template <typename Type, typename Codes = Type, typename Body>
auto handle_call(const void* handle, Body body) {
  using Code = std::remove_const_t<decltype(Codes::kInvalid)>;
  return call(Codes::kNoMemory, [&]() -> Code {
    if (Type::kKind <= HandleKind::kHost) runtime().refresh();  // these kinds use the network
    const auto object = find_handle<Type>(handle);
    if (!object) {
      fail_handle(Type::kName);
      return Codes::kInvalid;
    }
    if constexpr (requires { object->process_events(); }) object->process_events();
    return invoke_body<Code>(body, *object);
  });
}

template <typename Type>
auto close_handle(const void* handle) {
  return handle_call<Type>(handle, [&](Type& /*object*/) { handles().close(id_of(handle)); });
}

// Runs `body`, which returns a new handle or null, on a validated copy of `options`.
template <typename Handle, typename Options, typename Body>
Handle* create_call(const Options* options, Body body) {
  return call<Handle*>(nullptr, [&] {
    const auto validated = read_sized(options);
    return validated ? static_cast<Handle*>(body(*validated)) : nullptr;
  });
}

// Copies `text`, truncated to fit and null-terminated. `place` may be null.
void write_text(std::string_view text, char* place, size_t capacity);

// Returns the relan_failure code, and writes the explanation to `text`.
int write_failure(const std::optional<link::Failure>& failure, const link::Url& url, char* text,
                  size_t capacity);

}  // namespace relan::librelan
