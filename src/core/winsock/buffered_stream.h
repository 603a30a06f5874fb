// Send buffering and SPX message framing for stream sockets.
#pragma once

#include "core/bytes/byte_queue.h"
#include "core/winsock/backend.h"

namespace relan::winsock {

// Adds Windows' send buffering to a ByteStream: a send is accepted whole or not at all, which games rely on.
// For SPX, also preserves message boundaries with a 16-bit length prefix.
class BufferedStream {
 public:
  // kNone is TCP. kByteStream is SPX read as a byte stream, and kMessages is SPX read message by message.
  enum class Framing : uint8_t { kNone, kByteStream, kMessages };

  static constexpr size_t kMaxMessage = UINT16_MAX;

  BufferedStream(std::unique_ptr<ByteStream> stream, Framing framing)
      : stream_(std::move(stream)), framing_(framing) {}

  // Writes buffered bytes to the stream. Returns whether the buffer shrank.
  bool flush();
  void send(ByteView data);
  // Half-closes once the buffered bytes have been written.
  void finish();
  [[nodiscard]] size_t unsent() const { return unsent_.size(); }
  [[nodiscard]] bool finished() const { return finishing_ && unsent_.empty(); }

  // With kMessages, returns one whole message or nothing.
  ByteView unread();
  void consume(size_t count);

  ByteStream& stream() { return *stream_; }

 private:
  void assemble();

  std::unique_ptr<ByteStream> stream_;
  Framing framing_;
  ByteQueue unsent_;
  bool finishing_ = false;

  ByteQueue assembled_;      // received SPX payload, without the length prefixes
  size_t length_bytes_ = 0;  // bytes of the length prefix read so far
  size_t missing_ = 0;       // bytes of the current message still to read
};

}  // namespace relan::winsock
