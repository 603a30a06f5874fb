#pragma once

#include <functional>

#include "core/lan/addresses.h"
#include "core/lan/drops.h"
#include "core/lan/events.h"
#include "core/lan/frame.h"
#include "core/transport/peer_transport.h"

namespace relan::lan {

// Is shown each frame that a station sends, or takes as its own. The data of one that is sent may be in two
// parts, of which `body` is the second.
using Watcher = std::function<void(Ipv4 from, const Frame& frame, ByteView body, Time now)>;

// Where the parts of a station put what they produce: frames for the room, events for the front
// end, and counts of what they dropped.
struct LanContext {
  // Frames that a peer can provoke are not sent while this much waits for the link, so that a flood
  // of them cannot take the room that our own streams need to close.
  static constexpr size_t kMaxBacklogForAnswers = room::RoomClient::kMaxBacklog / 4;

  void send(room::Class message_class, room::Index to, const Head& head, ByteView data, Time now) {
    if (!transport.in_room()) return;
    if (watcher) watcher(address_of(transport.index()), parse_frame(head.view()).value(), data, now);
    if (!transport.send(message_class, to, head.view(), data, now)) drops.add(Drop::kLinkBacklog);
  }

  // Counts the drop if the answer is no.
  bool may_answer() {
    if (transport.backlog() < kMaxBacklogForAnswers) return true;
    drops.add(Drop::kLinkBacklog);
    return false;
  }

  transport::PeerTransport& transport;
  std::vector<Event> events;
  Drops drops;
  Watcher watcher;
};

}  // namespace relan::lan
