#pragma once

#include <functional>

#include "core/lan/addresses.h"
#include "core/lan/drops.h"
#include "core/lan/events.h"
#include "core/lan/frame.h"
#include "core/transport/transport.h"

namespace relan::lan {

// Callback for each frame that a LanStack sends or accepts. In a sent frame, `body` follows `frame.data`.
using Watcher = std::function<void(Ipv4 from, const Frame& frame, ByteView body, Time now)>;

// The outputs shared by the parts of a LanStack: the transport, the event queue and the drop counters.
struct LanContext {
  // Replies to peers are dropped while this many bytes wait to be sent. Otherwise a peer could trigger enough
  // replies to fill the queue, and our own streams could not close.
  static constexpr size_t kMaxBacklogForReplies = room::RoomClient::kMaxBacklog / 4;

  void send(room::Class message_class, room::Index to, const Head& head, ByteView data, Time now) {
    if (!transport.in_room()) return;
    if (watcher) watcher(address_of(transport.index()), parse_frame(head.view()).value(), data, now);
    if (!transport.send(message_class, to, head.view(), data, now)) drops.add(Drop::kLinkBacklog);
  }

  // Returns false, and counts a drop, if the backlog is too large for a reply.
  bool may_reply() {
    if (transport.backlog() < kMaxBacklogForReplies) return true;
    drops.add(Drop::kLinkBacklog);
    return false;
  }

  transport::Transport& transport;
  std::vector<Event> events;
  Drops drops;
  Watcher watcher;
  uint16_t features = 0;  // ours, for the hellos
};

}  // namespace relan::lan
