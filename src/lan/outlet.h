#pragma once

#include "lan/addresses.h"
#include "lan/drops.h"
#include "lan/events.h"
#include "lan/frame.h"
#include "room/client.h"

namespace relan::lan {

// Where the parts of a station put what they produce: frames for the room, events for the front
// end, and counts of what they dropped.
struct Outlet {
  // Frames that a peer can provoke are not sent while this much waits for the link, so that a flood
  // of them cannot take the room that our own streams need to close.
  static constexpr size_t kMaxBacklogForAnswers = room::Client::kMaxBacklog / 4;

  void send(room::Class message_class, room::Index to, const Head& head, ByteView data, Time now) {
    if (client.state() != room::Client::State::kSeated) return;
    if (!client.send(message_class, to, head.view(), data, now)) drops.add(Drop::kLinkBacklog);
  }

  // Counts the drop if the answer is no.
  bool may_answer() {
    if (client.backlog() < kMaxBacklogForAnswers) return true;
    drops.add(Drop::kLinkBacklog);
    return false;
  }

  room::Client& client;
  std::vector<Event> events;
  Drops drops;
};

}  // namespace relan::lan
