// Send buffering, urgent data and SPX message framing for stream sockets.
#pragma once

#include "core/bytes/byte_queue.h"
#include "core/lan/urgent_marks.h"
#include "core/winsock/backend.h"

namespace relan::winsock {

// Adds Windows' send buffering to a ByteStream: a send is accepted whole or not at all, which games rely on.
// For SPX, also preserves message boundaries with a 16-bit length prefix. For TCP, takes urgent bytes out of
// the stream.
class BufferedStream {
 public:
  // kNone is TCP. kByteStream is SPX read as a byte stream, and kMessages is SPX read message by message.
  enum class Framing : uint8_t { kNone, kByteStream, kMessages };

  static constexpr size_t kMaxMessage = UINT16_MAX;
  // Urgent bytes overtake at most this many ordinary ones. As many urgent bytes can wait to be read.
  static constexpr size_t kMaxOvertaken = 64 * kKiB;

  BufferedStream(std::unique_ptr<ByteStream> stream, Framing framing)
      : stream_(std::move(stream)), framing_(framing) {}

  // Writes buffered bytes to the stream. Returns whether the buffer shrank.
  bool flush();
  void send(ByteView data);
  // As on Windows, only the last byte is urgent. Call only if can_send_urgent().
  void send_urgent(ByteView data);
  [[nodiscard]] bool can_send_urgent() const { return !unsent_urgent_.is_full(); }
  // Half-closes once the buffered bytes have been written.
  void finish();
  [[nodiscard]] size_t unsent() const { return unsent_.size(); }
  [[nodiscard]] bool finished() const { return finishing_ && unsent_.empty(); }

  // With kMessages, returns one whole message or nothing. With kNone, stops where an urgent byte was.
  ByteView unread();
  void consume(size_t count);
  // Returns the number of bytes that successive calls of unread() would return.
  size_t available();
  ByteQueue& urgent();  // received urgent bytes that are out of the stream
  // SO_OOBINLINE: urgent bytes stay in the stream. unread() also returns those that were already taken out.
  void set_urgent_inline(bool is_inline) { is_urgent_inline_ = is_inline; }

  ByteStream& stream() { return *stream_; }

 private:
  void assemble();
  size_t write_unsent();
  // Returns the queue of ours that unread() shows, or null for the stream's own.
  ByteQueue* front_queue();

  std::unique_ptr<ByteStream> stream_;
  Framing framing_;
  ByteQueue unsent_;
  lan::UrgentMarks unsent_urgent_;
  bool finishing_ = false;

  ByteQueue urgent_;
  bool is_urgent_inline_ = false;
  ByteQueue assembled_;  // SPX payload without the length prefixes, or TCP bytes from before an urgent byte
  size_t length_bytes_ = 0;  // bytes of the length prefix read so far
  size_t missing_ = 0;       // bytes of the current message still to read
};

}  // namespace relan::winsock
