#include "core/migration/reliable_channel.h"

namespace relan::migration {

void ReliableChannel::note_sent(room::Class message_class, Parts message) {
  ResendQueue& queue = lane_of(message_class).queue;
  queue.push(message);
  queue.mark_sent();
}

// As at a relay, no bulk message overtakes an earlier ordered one.
void ReliableChannel::flush(transport::Transport& transport, Time now) {
  if (unconfirmed_ >= kReceiptInterval && is_started_ &&
      transport.send(room::Class::kOrdered, peer_, encode(Receipt{{lanes_[0].received, lanes_[1].received}}),
                     {}, now))
    unconfirmed_ = 0;
  if (flush(lanes_[0], transport, now)) flush(lanes_[1], transport, now);
}

// Returns whether everything was sent.
bool ReliableChannel::flush(Lane& lane, transport::Transport& transport, Time now) {
  const auto send = [&](ByteView message) {
    return transport.send(lane.message_class, peer_, message, {}, now);
  };
  if (lane.owes_rewind && !send(encode(Rewind{lane.queue.first_unsent()}))) return false;
  lane.owes_rewind = false;
  while (lane.queue.unsent() != nullptr && send(*lane.queue.unsent())) lane.queue.mark_sent();
  lane.queue.trim(is_started_ ? kMaxKept : kMaxKeptUngreeted);
  return lane.queue.unsent() == nullptr;
}

void ReliableChannel::start() {
  is_started_ = true;
  for (Lane& lane : lanes_) lane.received = 0;
}

void ReliableChannel::rewind() {
  for (Lane& lane : lanes_) {
    lane.queue.rewind();
    lane.owes_rewind = true;
  }
}

bool ReliableChannel::accept(room::Class message_class, size_t size) {
  Lane& lane = lane_of(message_class);
  unconfirmed_ += size + ResendQueue::kOverhead;
  if (lane.repeats > 0) {
    --lane.repeats;
    return false;
  }
  ++lane.received;
  return true;
}

bool ReliableChannel::handle(room::Class message_class, const Rewind& rewind) {
  Lane& lane = lane_of(message_class);
  if (rewind.first > lane.received) return false;
  lane.repeats = lane.received - rewind.first;
  return true;
}

void ReliableChannel::handle(const Receipt& receipt) {
  for (size_t i = 0; i < lanes_.size(); ++i) lanes_.at(i).queue.confirm(receipt.counts.at(i));
}

}  // namespace relan::migration
