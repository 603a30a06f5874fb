#pragma once

#include <deque>

#include "core/bytes/message_queue.h"
#include "core/bytes/rate_limit.h"
#include "core/paths/frames.h"

namespace relan::paths {

// The data frames for one peer's UDP path: the frames to send, the frames to repeat on a lossy path, and the
// recent frames, which are sent again if the path fails.
class FrameQueue {
 public:
  // A repeat travels in the next packet that leaves at least kMinSpacing after the previous copy. If no
  // packet has left by kMaxSpacing, the repeat gets its own.
  static constexpr Duration kMinSpacing = std::chrono::milliseconds(5);
  static constexpr Duration kMaxSpacing = std::chrono::milliseconds(20);
  // Bytes per second of repeats. This covers a game's flow, and adds little to a larger one.
  static constexpr size_t kRepeatRate = 32'000;
  // All peers together, which share our uplink, get this many times that rate.
  static constexpr int kSharedRateFactor = 3;
  // Limits on the recent frames.
  static constexpr size_t kMaxRecentBytes = 128 * kKiB;
  static constexpr Duration kMaxRecentAge = std::chrono::seconds(1);

  // Queues the frame for the next packet.
  void push(ByteView frame, Time now) { push_entry(unsent_, 0, now, frame); }
  // Keeps a frame that was sent on the link, for resend().
  void remember(ByteView frame, Time now) { push_recent(UINT64_MAX, now, frame); }

  // Appends the frames that are due and fit. `counter` is the packet's, and `repeats` applies to new frames.
  void fill(Writer<kMaxPacketFrames>& packet, uint64_t counter, uint8_t repeats, RateLimit& shared_rate,
            Time now);
  // Forgets the recent frames of all packets up to `counter`.
  void acknowledge(uint64_t counter);
  // Queues the recent frames again, ahead of the unsent frames, and cancels all repeats.
  void resend(Time now);
  // Removes each queued frame, and passes it to `send`. The frames stay among the recent frames.
  void drain(const std::function<void(ByteView)>& send);
  void forget_recent() { recent_ = {}; }

  [[nodiscard]] bool has_recent() const { return !recent_.empty(); }
  [[nodiscard]] size_t unsent_bytes() const { return unsent_.cost(); }
  // When fill() must next be called.
  [[nodiscard]] Time next_deadline() const;

 private:
  // One message of unsent_ or recent_.
  struct Entry {
    explicit Entry(ByteView message);

    uint64_t counter = 0;  // of the packet that carried the frame
    Time queued;
    ByteView frame;
  };

  struct Repeat {
    Bytes frame;
    Time last_sent;
    uint8_t remaining = 0;
  };

  static void push_entry(MessageQueue& queue, uint64_t counter, Time queued, ByteView frame);
  void push_recent(uint64_t counter, Time queued, ByteView frame);

  MessageQueue unsent_;
  MessageQueue recent_;
  std::deque<Repeat> repeats_;  // sorted by last_sent
  RateLimit repeat_rate_;
};

}  // namespace relan::paths
