#include "core/room/retransmit_buffer.h"

#include <algorithm>

namespace relan::room {

bool RetransmitBuffer::handle_ack(uint32_t count, Time now) {
  if (count - acknowledged_ > unacknowledged_.count()) return false;
  size_t bulk = 0;
  Time last_bulk;
  for (; acknowledged_ != count; ++acknowledged_) {
    const QueuedMessage message = unacknowledged_.pop();
    if (message.message_class != Class::kBulk) continue;
    bulk += message.bytes.size();
    last_bulk = message.since;
  }
  to_replay_ = std::min(to_replay_, bytes());
  window_.note_acknowledged(bulk, last_bulk, now);
  return true;
}

void RetransmitBuffer::rewind(Time now) {
  to_replay_ = bytes();
  window_.restart(now);
}

ByteView RetransmitBuffer::replay(Time now) {
  last_sent_ = now;
  size_t position = bytes() - to_replay_;
  const ByteView message = unacknowledged_.read(position).bytes;
  to_replay_ = bytes() - position;
  return message;
}

void RetransmitBuffer::note_received(ByteView message, Time now) {
  const auto message_class = class_of(message);
  if (!message_class) return;
  // Limit our bulk output while we receive datagrams, too. The other end then limits its own bulk by our
  // ACKs, and our bulk output would delay those ACKs.
  if (message_class == Class::kDatagram) return window_.note_datagram(now);
  ++received_;
  ack_owed_weight_ +=
      message.size() * (message_class == Class::kBulk ? kAckThreshold / BulkWindow::kAckEvery : 1);
}

Ack RetransmitBuffer::make_ack(Time now) {
  last_sent_ = last_ack_ = now;
  ack_owed_weight_ = 0;
  return encode_ack(received_);
}

}  // namespace relan::room
