#include "core/transport/broadcast_keys.h"

namespace relan::transport {
namespace {

constexpr int kNumberBits = 48;
// The first broadcast that we receive is at most two epochs after the shared key, and each later broadcast is
// at most one epoch after its predecessor.
constexpr uint8_t kMaxEpochStep = 2;

}  // namespace

ByteView BroadcastSender::seal(Parts plain, ByteQueue& buffer) {
  require(sent_ >> kNumberBits == 0);
  is_used_ = true;
  return paths::seal(current_.key, {type_, uint64_t{current_.epoch} << kNumberBits | sent_++}, plain, buffer);
}

void BroadcastSender::advance() {
  if (std::exchange(is_used_, false)) current_.advance();
}

Opened BroadcastReceiver::open(ByteView message, ByteQueue& buffer) {
  const uint64_t counter = paths::SealedHeader::of(message).counter;
  const auto epoch = static_cast<uint8_t>(counter >> kNumberBits);
  const uint64_t number = counter & ((uint64_t{1} << kNumberBits) - 1);
  if (static_cast<uint8_t>(epoch - key_.epoch) > kMaxEpochStep)
    return number < next_number_.value_or(0) ? Opened::kReplayed : Opened::kForged;
  BroadcastKey key = key_;
  while (key.epoch != epoch) key.advance();
  if (!paths::open(key.key, message, buffer)) return Opened::kForged;
  if (next_number_ && number != *next_number_)
    return number < *next_number_ ? Opened::kReplayed : Opened::kAfterGap;
  key_ = key;
  next_number_ = number + 1;
  return Opened::kAccepted;
}

}  // namespace relan::transport
