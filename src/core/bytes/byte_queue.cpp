#include "core/bytes/byte_queue.h"

#include <algorithm>

namespace relan {
namespace {

// NOLINTBEGIN(*-no-malloc)
// Keeps the first `held` bytes. In wasm, realloc() could not avoid the copy, and would make every guest
// larger.
uint8_t* grow(uint8_t* storage, [[maybe_unused]] size_t held, size_t capacity) {
#ifdef __wasm__
  void* larger = std::malloc(capacity);
  if (larger != nullptr && held > 0) std::memcpy(larger, storage, held);
  std::free(storage);
#else
  void* larger = std::realloc(storage, capacity);
#endif
  return static_cast<uint8_t*>(larger);
}
// NOLINTEND(*-no-malloc)

}  // namespace

ByteQueue& ByteQueue::operator=(ByteQueue&& other) noexcept {
  storage_ = std::move(other.storage_);
  capacity_ = std::exchange(other.capacity_, 0);
  begin_ = std::exchange(other.begin_, 0);
  end_ = std::exchange(other.end_, 0);
  return *this;
}

void ByteQueue::trim(size_t keep_capacity) {
  if (capacity_ <= keep_capacity || size() > capacity_ / 4) return;
  ByteQueue smaller;
  smaller.append(view());
  *this = std::move(smaller);
}

void ByteQueue::make_space(size_t count) {
  constexpr size_t kMinCapacity = 64;
  const size_t held = size();
  // Keep 50% headroom, so that the queued bytes are moved only rarely.
  const size_t wanted = held + held / 2 + count;
  if (begin_ > 0) std::memmove(storage_.get(), storage_.get() + begin_, held);
  if (wanted > capacity_) {
    capacity_ = std::max({kMinCapacity, wanted, capacity_ + capacity_ / 2});
    storage_.reset(grow(storage_.release(), held, capacity_));
    require(storage_ != nullptr);
  }
  begin_ = 0;
  end_ = held;
}

}  // namespace relan
