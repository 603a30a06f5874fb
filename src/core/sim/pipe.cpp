#include "core/sim/pipe.h"

#include <algorithm>

namespace relan::sim {

void Pipe::write(ByteQueue& bytes, Time now) {
  if (closed_) return bytes.clear();
  transmit(now);
  while (!bytes.empty() && has_space()) {
    const size_t count = std::min(bytes.size(), kMaxUnsent - unsent_.size());
    unsent_.append(bytes.view().first(count));
    bytes.consume(count);
    transmit(now);
  }
}

std::optional<Bytes> Pipe::read(Time now) {
  transmit(now);
  if (stalled_ || unread_.empty() || unread_.front().arrival > now) return std::nullopt;
  Bytes bytes = std::move(unread_.front().bytes);
  unread_.pop_front();
  unread_bytes_ -= bytes.size();
  return bytes;
}

void Pipe::cut() {
  unsent_.clear();
  unread_.clear();
  unread_bytes_ = 0;
  stalled_ = false;
  closed_ = true;
}

Time Pipe::next_deadline() const {
  if (ended()) return {};
  const Time arrival = stalled_ || unread_.empty() ? kNever : unread_.front().arrival;
  return std::min(arrival, can_transmit() ? busy_until_ : kNever);
}

void Pipe::transmit(Time now) {
  while (can_transmit() && busy_until_ <= now) {
    const size_t size = std::min(unsent_.size(), random_.between(1, shape_.max_chunk));
    busy_until_ = now;
    if (shape_.bytes_per_second > 0)
      busy_until_ += Duration(uint64_t{size} * 1'000'000 / shape_.bytes_per_second);
    const Duration jitter(random_.between(0, static_cast<size_t>(shape_.jitter.count())));
    const ByteView piece = unsent_.view().first(size);
    unread_.push_back({busy_until_ + shape_.delay + jitter, Bytes(piece.begin(), piece.end())});
    unread_bytes_ += size;
    unsent_.consume(size);
  }
}

}  // namespace relan::sim
