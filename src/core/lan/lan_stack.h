#pragma once

#include "core/bytes/non_copyable.h"
#include "core/lan/directory.h"
#include "core/lan/streams.h"

namespace relan::lan {

// One machine on a room's LAN. It turns the room's events into datagrams, streams and news of
// members, and the reverse. It keeps no table of ports: that is for the front end, be it a kernel or
// an emulated socket layer.
//
// Give it each event of its transport, and take all of poll_event() before the next, since events
// view the message that caused them. Call handle_timeout() at next_deadline().
class LanStack : NonCopyable {
 public:
  enum class Sent : uint8_t { kQueued, kUnreachable, kTooLarge };

  // `name` must be valid: see is_valid_name().
  LanStack(transport::PeerTransport& transport, std::string name);

  void handle_event(const transport::Event& event, Time now);
  void handle_timeout(Time now);
  std::optional<Event> poll_event();
  [[nodiscard]] Time next_deadline() const;

  // To another member, a broadcast address or a multicast group. Nothing comes back to us.
  Sent send_datagram(uint16_t source_port, Endpoint to, ByteView data, Time now);
  // To another member or to 255.255.255.255. A stock peer gets it without its type.
  Sent send_ipx(uint16_t source_socket, Endpoint to, uint8_t type, ByteView data, Time now);
  // `data` starts with a 4-byte id. The other station answers by itself.
  Sent send_echo(Ipv4 to, ByteView data, Time now);
  std::variant<StreamId, Streams::Error> connect(uint16_t source_port, Endpoint to, Time now,
                                                 bool spx = false);

  // Whether we hold a seat that has an address. The last index of a full room has none.
  [[nodiscard]] bool online() const;
  [[nodiscard]] Ipv4 address() const { return address_of(context_.transport.index()); }
  void set_watcher(Watcher watcher) { context_.watcher = std::move(watcher); }
  Streams& streams() { return streams_; }
  [[nodiscard]] const Directory& directory() const { return directory_; }
  [[nodiscard]] const Drops& drops() const { return context_.drops; }

 private:
  void handle_data(const transport::Message& message, Time now);
  void handle_frame(room::Index from, const Frame& frame, Time now);
  void handle_datagram(room::Index from, const Frame& frame);
  void handle_echo(room::Index from, const Frame& frame, Time now);
  void handle_spx(room::Index from, Frame frame, Time now);
  void send_to_group(uint16_t source_port, Endpoint to, ByteView data, Time now);
  void broadcast(const Head& ours, const Head* stock, ByteView data, Time now);
  // Counts the drop if not.
  bool fits(ByteView datagram);
  // The member at `address`. Counts the drop if there can be none.
  std::optional<room::Index> reach(Ipv4 address);

  LanContext context_;
  Directory directory_;
  Streams streams_{context_};
  size_t next_event_ = 0;
};

}  // namespace relan::lan
