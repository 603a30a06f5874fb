#include "core/room/send_queue.h"

#include <algorithm>

namespace relan::room {
namespace {

// Datagrams have priority for this many bytes, and then share the link evenly with the reliable classes.
// Otherwise a flood would starve every stream, and fill the receiver's queue until it was evicted.
constexpr size_t kMaxDatagramLead = 16 * kKiB;
// Datagrams are sent in arrival order, as on a LAN, until one has waited this long; then round-robin by lane.
constexpr Duration kCongestionDelay = std::chrono::milliseconds(10);

}  // namespace

TimedQueue& SendQueue::Lanes::operator[](Index index) {
  const auto found = std::ranges::find(lanes, index, &Lane::index);
  return found != lanes.end() ? found->queue : lanes.emplace_back(Lane{index, {}}).queue;
}

TimedQueue& SendQueue::Lanes::next_in_turn() {
  require(count > 0);
  for (;;) {
    turn = (turn + 1) % lanes.size();
    if (!lanes[turn].queue.empty()) return lanes[turn].queue;
  }
}

TimedQueue& SendQueue::Lanes::oldest() {
  const auto since = [](const Lane& lane) { return lane.queue.empty() ? kNever : lane.queue.front().since; };
  return std::ranges::min_element(lanes, {}, since)->queue;
}

TimedQueue& SendQueue::Lanes::longest() {
  return std::ranges::max_element(lanes, {}, [](const Lane& lane) { return lane.queue.bytes(); })->queue;
}

void SendQueue::Lanes::push(Index index, Parts message, Class message_class, Time now) {
  TimedQueue& queue = (*this)[index];
  bytes -= queue.bytes();
  queue.push(message, message_class, now);
  bytes += queue.bytes();
  ++count;
}

QueuedMessage SendQueue::Lanes::pop(TimedQueue& queue) {
  bytes -= queue.bytes();
  const QueuedMessage message = queue.pop();
  bytes += queue.bytes();
  --count;
  return message;
}

void SendQueue::push(Class message_class, Index lane, Parts message, Time now) {
  switch (message_class) {
    case Class::kOrdered: ordered_.push(message, message_class, now); break;
    case Class::kBulk: bulk_.push(lane, message, message_class, now); break;
    case Class::kDatagram:
      last_datagram_ = std::max(now, last_datagram_ + Duration(1));
      datagrams_.push(lane, message, message_class, last_datagram_);
      while (datagrams_.bytes > kMaxDatagramBytes) {
        TimedQueue& longest = datagrams_.longest();
        datagrams_.pop(longest);
        longest.trim();
        drops_.add(Drop::kDatagramOverflow);
      }
      break;
  }
}

void SendQueue::push_join(Parts message, Time now) {
  ordered_.push(message, Class::kOrdered, now);
  until_join_ = ordered_.count();
}

void SendQueue::push_leave(Index lane, Parts message, Time now) {
  // The leaver's datagrams move to the ordered queue, which never drops. So keep only the last few, because
  // they may announce that the game is quitting.
  TimedQueue& datagrams = datagrams_[lane];
  while (datagrams.count() > 1 && datagrams.bytes() > kMaxDatagramLead) {
    datagrams_.pop(datagrams);
    drops_.add(Drop::kDatagramOverflow);
  }
  for (Lanes* lanes : {&datagrams_, &bulk_}) {
    TimedQueue& queue = (*lanes)[lane];
    while (!queue.empty()) {
      const QueuedMessage moved = lanes->pop(queue);
      ordered_.push({moved.bytes}, moved.message_class, moved.since);
    }
    queue.trim();
  }
  ordered_.push(message, Class::kOrdered, now);
}

std::optional<QueuedMessage> SendQueue::pop(Time now, Allowed allowed) {
  const bool reliable_waits =
      (allowed != Allowed::kDatagrams && !ordered_.empty()) || (allowed == Allowed::kAll && bulk_.count > 0);
  if (!reliable_waits) datagram_lead_ = 0;
  if (until_join_ == 0 && datagram_lead_ < kMaxDatagramLead) {
    if (const auto datagram = pop_datagram(now)) {
      if (reliable_waits) datagram_lead_ += datagram->bytes.size();
      return datagram;
    }
  }
  if (!reliable_waits) return std::nullopt;
  const QueuedMessage message = pop_reliable();
  datagram_lead_ -= std::min(datagram_lead_, message.bytes.size());
  return message;
}

void SendQueue::trim() {
  ordered_.trim();
  for (Lanes* lanes : {&datagrams_, &bulk_}) {
    std::erase_if(lanes->lanes, [](const Lanes::Lane& lane) { return lane.queue.empty(); });
    for (Lanes::Lane& lane : lanes->lanes) lane.queue.trim();
  }
}

std::optional<QueuedMessage> SendQueue::pop_datagram(Time now) {
  while (datagrams_.count > 0) {
    TimedQueue& oldest = datagrams_.oldest();
    TimedQueue& queue = now - oldest.front().since < kCongestionDelay ? oldest : datagrams_.next_in_turn();
    while (!queue.empty()) {
      const QueuedMessage message = datagrams_.pop(queue);
      if (now - message.since <= kMaxDatagramAge) return message;
      drops_.add(Drop::kDatagramStale);
    }
  }
  return std::nullopt;
}

void SendQueue::shed_before(Time time, Drop reason) {
  for (Lanes::Lane& lane : datagrams_.lanes) {
    for (; !lane.queue.empty() && lane.queue.front().since < time; drops_.add(reason))
      datagrams_.pop(lane.queue);
  }
}

QueuedMessage SendQueue::pop_reliable() {
  if (ordered_.empty()) return bulk_.pop(bulk_.next_in_turn());
  if (until_join_ > 0) --until_join_;
  return ordered_.pop();
}

}  // namespace relan::room
