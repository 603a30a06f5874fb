#include "core/paths/frame_queue.h"

namespace relan::paths {

FrameQueue::Entry::Entry(ByteView message) {
  Reader reader(message);
  counter = reader.u64();
  queued = Time(Duration(static_cast<int64_t>(reader.u64())));
  frame = reader.rest();
}

void FrameQueue::push_entry(MessageQueue& queue, uint64_t counter, Time queued, ByteView frame) {
  queue.push(Writer<16>().u64(counter).u64(static_cast<uint64_t>(queued.time_since_epoch().count())).view(),
             {frame});
}

void FrameQueue::push_recent(uint64_t counter, Time queued, ByteView frame) {
  push_entry(recent_, counter, queued, frame);
  while (recent_.cost() > kMaxRecentBytes) recent_.take();
}

// Repeats come first, so that a repaired datagram reaches the game before its successor.
void FrameQueue::fill(Writer<kMaxPacketFrames>& packet, uint64_t counter, uint8_t repeats,
                      RateLimit& shared_rate, Time now) {
  constexpr Duration kBurst = std::chrono::milliseconds(250);
  const auto fits = [&](ByteView frame) { return packet.size() + frame.size() <= kMaxPacketFrames; };
  while (!repeats_.empty() && now >= repeats_.front().last_sent + kMinSpacing &&
         fits(repeats_.front().frame)) {
    Repeat repeat = std::move(repeats_.front());
    repeats_.pop_front();
    packet.bytes(repeat.frame);
    repeat.last_sent = now;
    if (--repeat.remaining > 0) repeats_.push_back(std::move(repeat));
  }
  while (!unsent_.empty() && fits(Entry(unsent_.front()).frame)) {
    const Entry entry(unsent_.take());
    packet.bytes(entry.frame);
    push_recent(counter, entry.queued, entry.frame);
    const Duration cost(repeats * entry.frame.size() * 1'000'000ULL / kRepeatRate);
    if (repeats > 0 && repeat_rate_.try_spend(cost, kBurst, now) &&
        shared_rate.try_spend(cost / kSharedRateFactor, kBurst, now))
      repeats_.push_back({Bytes(entry.frame.begin(), entry.frame.end()), now, repeats});
  }
}

void FrameQueue::acknowledge(uint64_t counter) {
  while (!recent_.empty() && Entry(recent_.front()).counter <= counter) recent_.take();
}

void FrameQueue::resend(Time now) {
  repeats_.clear();
  while (!recent_.empty() && now > Entry(recent_.front()).queued + kMaxRecentAge) recent_.take();
  while (!unsent_.empty()) recent_.push(unsent_.take());
  std::swap(unsent_, recent_);
}

void FrameQueue::drain(const std::function<void(ByteView)>& send) {
  while (!unsent_.empty()) {
    const Entry entry(unsent_.take());
    send(entry.frame);
    remember(entry.frame, entry.queued);
  }
}

Time FrameQueue::next_deadline() const {
  if (!unsent_.empty()) return {};
  return repeats_.empty() ? kNever : repeats_.front().last_sent + kMaxSpacing;
}

}  // namespace relan::paths
