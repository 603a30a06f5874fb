#pragma once

#include "core/bytes/byte_queue.h"
#include "core/winsock/network.h"

namespace relan::winsock {

// A channel with Windows' buffering: a send is taken whole or not at all, which games rely on. For SPX it
// also keeps the ends of messages, by a 16-bit length in front of each.
class Connection {
 public:
  enum class Framing : uint8_t { kNone, kJoined, kMessages };

  static constexpr size_t kMaxMessage = UINT16_MAX;

  Connection(std::unique_ptr<Channel> channel, Framing framing)
      : channel_(std::move(channel)), framing_(framing) {}

  // Moves what it can to the channel, and gives whether that was anything.
  bool push();
  void send(ByteView data);
  // After what is unsent.
  void finish();
  [[nodiscard]] size_t unsent() const { return unsent_.size(); }
  [[nodiscard]] bool finishing() const { return finishing_; }
  [[nodiscard]] bool finished() const { return finishing_ && unsent_.empty(); }

  // With kMessages, one whole message.
  ByteView unread();
  void consume(size_t count);

  Channel& channel() { return *channel_; }

 private:
  void assemble();

  std::unique_ptr<Channel> channel_;
  Framing framing_;
  ByteQueue unsent_;
  bool finishing_ = false;

  ByteQueue assembled_;
  size_t length_bytes_ = 0;  // of the next length, that have been read
  size_t missing_ = 0;       // of the present message
};

}  // namespace relan::winsock
