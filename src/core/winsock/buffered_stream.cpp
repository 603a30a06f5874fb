#include "core/winsock/buffered_stream.h"

#include <algorithm>

#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::winsock {

bool BufferedStream::flush() {
  if (unsent_.empty()) return false;
  const size_t count = stream_->status().error != 0 ? unsent_.size() : stream_->write(unsent_.view());
  unsent_.consume(count);
  if (unsent_.empty()) unsent_.trim(64 * kKiB);
  if (finished()) stream_->finish();
  return count > 0;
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
  if (framing_ == Framing::kNone) return stream_->unread();
  assemble();
  return framing_ == Framing::kMessages && length_bytes_ > 0 ? ByteView() : assembled_.view();
}

void BufferedStream::consume(size_t count) {
  if (framing_ == Framing::kNone) return stream_->consume(count);
  assembled_.consume(count);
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
