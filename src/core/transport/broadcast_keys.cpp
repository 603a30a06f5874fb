#include "core/transport/broadcast_keys.h"

namespace relan::transport {

ByteView BroadcastSender::seal(Parts plain, ByteQueue& buffer) {
  is_used_ = true;
  return paths::seal(keys_.current, {type_, sent_++}, plain, buffer);
}

void BroadcastSender::replace_key(const crypto::Key& key) {
  keys_.current = key;
  is_used_ = false;
}

Opened BroadcastReceiver::open(ByteView message, ByteQueue& buffer) {
  const uint64_t counter = paths::SealedHeader::of(message).counter;
  if (counter < next_counter_.value_or(0)) return Opened::kReplayed;
  if (paths::open(current_, message, buffer)) {
    previous_.reset();
  } else if (!previous_ || !paths::open(*previous_, message, buffer)) {
    return next_counter_ ? Opened::kForged : Opened::kUnreadable;
  }
  if (counter != next_counter_.value_or(counter)) return Opened::kAfterGap;
  next_counter_ = counter + 1;
  return Opened::kAccepted;
}

void BroadcastReceiver::replace_key(const crypto::Key& key) {
  current_ = key;
  previous_.reset();
}

}  // namespace relan::transport
