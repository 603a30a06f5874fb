#pragma once

#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "core/bytes/bytes.h"

namespace relan {

// A contiguous FIFO byte buffer. Storage is kept until trim(), so steady traffic allocates nothing. The queue
// is unbounded: its owner must enforce a limit.
//
// A view stays valid across consume() and clear(), until the next extend(), append() or trim().
class ByteQueue {
 public:
  ByteQueue() = default;
  ByteQueue(ByteQueue&& other) noexcept { *this = std::move(other); }
  ByteQueue& operator=(ByteQueue&& other) noexcept;
  ByteQueue(const ByteQueue&) = delete;
  ByteQueue& operator=(const ByteQueue&) = delete;
  ~ByteQueue() = default;

  [[nodiscard]] ByteView view() const { return {storage_.get() + begin_, size()}; }
  [[nodiscard]] size_t size() const { return end_ - begin_; }
  [[nodiscard]] bool empty() const { return begin_ == end_; }

  // Adds `count` bytes for the caller to fill.
  MutableBytes extend(size_t count) {
    if (capacity_ - end_ < count) make_space(count);
    end_ += count;
    return {storage_.get() + end_ - count, count};
  }

  void append(ByteView bytes) {
    if (!bytes.empty()) std::memcpy(extend(bytes.size()).data(), bytes.data(), bytes.size());
  }

  void append(Parts parts) {
    for (const ByteView part : parts) append(part);
  }

  void consume(size_t count) {
    require(count <= size());
    begin_ += count;
    if (empty()) clear();
  }

  // Truncates the queue to its first `count` bytes.
  void keep(size_t count) {
    require(count <= size());
    end_ = begin_ + count;
  }

  void clear() { begin_ = end_ = 0; }

  // Frees unused storage if the capacity exceeds `keep_capacity` bytes and at most a quarter is in use.
  void trim(size_t keep_capacity = 0);

 private:
  void make_space(size_t count);

  struct Free {
    void operator()(uint8_t* storage) const { std::free(storage); }  // NOLINT(*-no-malloc)
  };

  // From realloc(), which can grow a large buffer without copying or touching its pages.
  std::unique_ptr<uint8_t, Free> storage_;
  size_t capacity_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace relan
