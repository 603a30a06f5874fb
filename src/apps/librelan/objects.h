// The objects behind the handles of the C API, and the table that maps handles to objects.
#pragma once

#include <relan/base.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"

namespace relan::librelan {

struct ThreadObject;

// The order matters: kinds up to kHost use the network, and relan_wait() accepts the kinds from kThread on.
enum class HandleKind : uint8_t {
  kConnection,  // a plain WebSocket of <relan/net.h>
  kRoom,
  kDirectPlay,
  kActivenet,
  kLockstep,
  kExchange,  // a race whose players exchange their controls
  kHost,      // an emulated machine
  kSocket,
  kIcmp,
  kAsyncLookup,
  kPredictor,  // dead reckoning of one remote body
  kThread,     // also a timer
  kEvent,
  kSemaphore,
  kMutex,
  kPipe,
};

class HandleObject : NonCopyable {
 public:
  // Error codes of handle_call() in call.h. A subclass whose API has different codes redeclares both.
  static constexpr int kInvalid = RELAN_INVALID;
  static constexpr int kNoMemory = RELAN_NO_MEMORY;

  explicit HandleObject(HandleKind own_kind) : kind(own_kind) {}
  virtual ~HandleObject() = default;

  [[nodiscard]] virtual bool is_signalled(const ThreadObject& /*waiter*/) const { return false; }
  // Applies the side effect of a successful wait, such as resetting an auto-reset event.
  virtual void acquire(const ThreadObject& /*waiter*/) {}
  // Called each time a handle to this object is closed.
  virtual void handle_close() {}

  const HandleKind kind;
};

// Base class that binds a type to its HandleKind, so that HandleTable::find() can downcast without RTTI.
template <HandleKind Value, typename Base = HandleObject>
struct OfKind : Base {
  static constexpr HandleKind kKind = Value;

  template <typename... Arguments>
  explicit OfKind(Arguments&&... arguments) : Base(kKind, std::forward<Arguments>(arguments)...) {}
};

// An object that another part of the application can open by name.
struct NamedObject : HandleObject {
  using HandleObject::HandleObject;

  std::string name;
};

struct EventObject final : OfKind<HandleKind::kEvent, NamedObject> {
  static constexpr std::string_view kName = "event";

  EventObject(bool manual_reset, bool signalled) : manual(manual_reset), set(signalled) {}

  [[nodiscard]] bool is_signalled(const ThreadObject& /*waiter*/) const override { return set; }
  void acquire(const ThreadObject& /*waiter*/) override { set = manual; }

  const bool manual;
  bool set;
};

// An object that uses the network and is driven by Runtime. May outlive its handle, to finish closing.
class Pollable : public HandleObject {
 public:
  using HandleObject::HandleObject;

  virtual void run(Time now) = 0;  // processes input and timers
  virtual void flush(Time now) = 0;
  [[nodiscard]] virtual Time next_deadline() const = 0;
  [[nodiscard]] virtual bool is_over() const = 0;  // Runtime may drop the object
  // Called at process exit. Other threads are still running, so avoid making their calls fail.
  virtual void handle_exit() { handle_close(); }
  // Called when the grace period after handle_exit() is over.
  virtual void abort() {}
};

// Handles are numbers, not pointers, so a stale handle is detected. Numbers wrap after about a billion.
class HandleTable {
 public:
  static constexpr size_t kMaxHandles = 65536;
  static constexpr uint32_t kLastId = (1U << 30) - 1;

  // Returns the new handle, or zero if the table is full.
  uint32_t add(std::shared_ptr<HandleObject> object) {
    if (objects_.size() >= kMaxHandles) return 0;
    do {
      last_ = last_ % kLastId + 1;
    } while (objects_.contains(last_));
    objects_.emplace(last_, std::move(object));
    return last_;
  }

  [[nodiscard]] std::shared_ptr<HandleObject> find_any(uint32_t id) const {
    const auto found = objects_.find(id);
    return found == objects_.end() ? nullptr : found->second;
  }

  template <typename Type>
  [[nodiscard]] std::shared_ptr<Type> find(uint32_t id) const {
    auto object = find_any(id);
    return object && object->kind == Type::kKind ? std::static_pointer_cast<Type>(std::move(object))
                                                 : nullptr;
  }

  [[nodiscard]] std::vector<uint32_t> all_of(HandleKind kind) const {
    std::vector<uint32_t> ids;
    for (const auto& [id, object] : objects_) {
      if (object->kind == kind) ids.push_back(id);
    }
    return ids;
  }

  void close(uint32_t id) {
    if (const auto node = objects_.extract(id)) node.mapped()->handle_close();
  }

 private:
  std::map<uint32_t, std::shared_ptr<HandleObject>> objects_;
  uint32_t last_ = 0;
};

inline uint32_t id_of(const void* handle) {
  const auto number = reinterpret_cast<uintptr_t>(handle);
  return number <= HandleTable::kLastId ? static_cast<uint32_t>(number) : 0;
}

template <typename Type = void>
Type* handle_of(uint32_t id) {
  return reinterpret_cast<Type*>(uintptr_t{id});  // NOLINT(performance-no-int-to-ptr): never dereferenced
}

}  // namespace relan::librelan
