#include "core/winsock/buffered_stream.h"

#include <algorithm>

#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::winsock {

bool BufferedStream::flush() {
  if (unsent_.empty()) return false;
  const size_t count = stream_->status().error != 0 ? unsent_.size() : write_unsent();
  unsent_.consume(count);
  unsent_urgent_.consume(count);
  if (unsent_.empty()) unsent_.trim(64 * kKiB);
  if (finished()) stream_->finish();
  return count > 0;
}

// Writes up to the next urgent byte, or else that byte. Returns the number of bytes written.
size_t BufferedStream::write_unsent() {
  const ByteView data = unsent_.view().first(unsent_urgent_.first().value_or(unsent_.size()));
  if (!data.empty()) return stream_->write(data);
  return stream_->write_urgent(unsent_.view().front()) ? 1 : 0;
}

void BufferedStream::send_urgent(ByteView data) {
  if (data.empty()) return;
  unsent_.append(data);
  unsent_urgent_.add(unsent_.size() - 1);
  while (flush()) {
  }
}

void BufferedStream::send(ByteView data) {
  if (framing_ == Framing::kNone) {
    if (unsent_.empty() && !data.empty()) data = data.subspan(stream_->write(data));
    return unsent_.append(data);
  }
  for (Reader reader(data); reader.remaining() > 0;) {
    const ByteView message = reader.bytes(std::min(reader.remaining(), kMaxMessage));
    unsent_.append({Writer<2>().u16(static_cast<uint16_t>(message.size())).view(), message});
  }
  flush();
}

void BufferedStream::finish() {
  if (!std::exchange(finishing_, true) && unsent_.empty()) stream_->finish();
}

ByteView BufferedStream::unread() {
  if (framing_ == Framing::kNone) {
    urgent();
  } else {
    assemble();
  }
  if (framing_ == Framing::kMessages && length_bytes_ > 0) return {};
  const ByteQueue* queue = front_queue();
  return queue != nullptr ? queue->view() : stream_->unread();
}

void BufferedStream::consume(size_t count) {
  ByteQueue* queue = front_queue();
  queue != nullptr ? queue->consume(count) : stream_->consume(count);
}

ByteQueue* BufferedStream::front_queue() {
  if (framing_ != Framing::kNone || !assembled_.empty()) return &assembled_;
  return is_urgent_inline_ && !urgent_.empty() ? &urgent_ : nullptr;
}

size_t BufferedStream::available() {
  const size_t first = unread().size();
  if (framing_ != Framing::kNone || front_queue() == nullptr) return first;
  return assembled_.size() + (is_urgent_inline_ ? urgent_.size() : 0) + stream_->unread().size();
}

ByteQueue& BufferedStream::urgent() {
  while (framing_ == Framing::kNone && !is_urgent_inline_ && urgent_.size() < kMaxOvertaken) {
    const ByteView input = stream_->unread();
    const size_t position = stream_->first_urgent().value_or(input.size());
    if (position >= input.size()) break;
    const size_t count = std::min(position, kMaxOvertaken - assembled_.size());
    assembled_.append(input.first(count));
    if (count == position) urgent_.append(input.subspan(position, 1));
    stream_->consume(count == position ? count + 1 : count);
    if (count < position) break;
  }
  return urgent_;
}

void BufferedStream::assemble() {
  const size_t enough = framing_ == Framing::kMessages ? 1 : kMaxMessage;
  while (length_bytes_ > 0 || assembled_.size() < enough) {
    const ByteView input = stream_->unread();
    if (input.empty()) return;
    size_t count = 1;
    if (length_bytes_ < 2) {
      missing_ = missing_ << 8 | input.front();
      ++length_bytes_;
    } else {
      count = std::min(input.size(), missing_);
      assembled_.append(input.first(count));
      missing_ -= count;
    }
    stream_->consume(count);
    if (length_bytes_ == 2 && missing_ == 0) length_bytes_ = 0;
  }
}

}  // namespace relan::winsock
