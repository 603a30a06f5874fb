// What the C API's handles stand for.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"

namespace relan::librelan {

struct Thread;

class Object : NonCopyable {
 public:
  // Those up to kMachine use the network. relan_wait() takes those from kThread on.
  enum class Kind : uint8_t {
    kConnection,
    kRoom,
    kDirectPlay,
    kActivenet,
    kLockstep,
    kExchange,
    kMachine,
    kSocket,
    kIcmp,
    kRequest,
    kPredictor,
    kThread,
    kEvent,
    kSemaphore,
    kMutex,
    kPipe,
  };

  explicit Object(Kind given) : kind(given) {}
  virtual ~Object() = default;

  [[nodiscard]] virtual bool is_signalled(const Thread& /*waiter*/) const { return false; }
  // What a wait that it ends does to it.
  virtual void take(const Thread& /*waiter*/) {}
  // One of its handles is gone.
  virtual void handle_close() {}

  const Kind kind;
};

// One that uses the network. It may outlive its handle, to see a goodbye through.
class Pollable : public Object {
 public:
  using Object::Object;

  virtual void run(Time now) = 0;
  virtual void flush(Time now) = 0;
  [[nodiscard]] virtual Time next_deadline() const = 0;
  [[nodiscard]] virtual bool is_over() const = 0;
  // The program is ending. Its other threads still run, and should notice as little as possible.
  virtual void handle_exit() { handle_close(); }
  // It has had its time after that.
  virtual void give_up() {}
};

// A handle is a number, so that a stale one finds nothing. Numbers come round after a billion.
class Handles {
 public:
  static constexpr size_t kMaxHandles = 65536;
  static constexpr uint32_t kLastId = (1U << 30) - 1;

  // Zero if there are too many.
  uint32_t add(std::shared_ptr<Object> object) {
    if (objects_.size() >= kMaxHandles) return 0;
    do {
      last_ = last_ % kLastId + 1;
    } while (objects_.contains(last_));
    objects_.emplace(last_, std::move(object));
    return last_;
  }

  [[nodiscard]] std::shared_ptr<Object> find_any(uint32_t id) const {
    const auto found = objects_.find(id);
    return found == objects_.end() ? nullptr : found->second;
  }

  template <typename Type>
  [[nodiscard]] std::shared_ptr<Type> find(uint32_t id) const {
    auto object = find_any(id);
    return object && object->kind == Type::kKind ? std::static_pointer_cast<Type>(std::move(object))
                                                 : nullptr;
  }

  [[nodiscard]] std::vector<uint32_t> all_of(Object::Kind kind) const {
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
  std::map<uint32_t, std::shared_ptr<Object>> objects_;
  uint32_t last_ = 0;
};

inline uint32_t id_of(const void* handle) {
  const auto number = reinterpret_cast<uintptr_t>(handle);
  return number <= Handles::kLastId ? static_cast<uint32_t>(number) : 0;
}

template <typename Type = void>
Type* handle_of(uint32_t id) {
  return reinterpret_cast<Type*>(uintptr_t{id});  // NOLINT(performance-no-int-to-ptr): it is never followed
}

}  // namespace relan::librelan
