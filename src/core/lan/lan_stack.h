#pragma once

#include "core/bytes/non_copyable.h"
#include "core/lan/directory.h"
#include "core/lan/streams.h"

namespace relan::lan {

// Translates between a transport's events and the LAN's datagrams, streams and member changes. Binding ports
// is left to the front end: a kernel, or an emulated socket layer.
//
// Drain poll_event() after each handle_event(), because events point into the message that caused them.
class LanStack : NonCopyable {
 public:
  enum class Sent : uint8_t { kQueued, kUnreachable, kTooLarge };

  // Gets each frame for us, after the stack has handled the frame. May send.
  class Listener {
   public:
    virtual void handle_frame(room::Index from, const Frame& frame, Time now) = 0;

   protected:
    ~Listener() = default;
  };

  // `name` must pass is_valid_name(). `features` are for the hellos.
  LanStack(transport::Transport& transport, std::string name, uint16_t features = 0);

  // Tells the peers that the front end has an IpLayer. Call before the first event.
  void announce_full_ip() { context_.features |= kFullIp; }

  void handle_event(const transport::Event& event, Time now);
  void handle_timeout(Time now);
  std::optional<Event> poll_event();
  [[nodiscard]] Time next_deadline() const;

  // `to` is a peer, a broadcast address or a multicast group. Nothing is looped back to us.
  Sent send_datagram(uint16_t source_port, Endpoint to, ByteView data, Time now);
  // `to` is a peer or 255.255.255.255. A stock peer (one without relan's extensions) receives no `type`.
  Sent send_ipx(uint16_t source_socket, Endpoint to, uint8_t type, ByteView data, Time now);
  // `data` starts with a 4-byte id. The peer's stack replies without involving its front end.
  Sent send_echo(Ipv4 to, ByteView data, Time now);
  std::variant<StreamId, Streams::Error> connect(uint16_t source_port, Endpoint to, Time now,
                                                 bool spx = false);

  // Whether we are in the room and have an address. The 255th member of a room gets none: the subnet has 254.
  [[nodiscard]] bool online() const {
    return context_.transport.in_room() && context_.transport.index() < kMaxMembers;
  }
  [[nodiscard]] Ipv4 address() const { return address_of(context_.transport.index()); }
  void set_watcher(Watcher watcher) { context_.watcher = std::move(watcher); }
  void set_listener(Listener* listener) { listener_ = listener; }
  Streams& streams() { return streams_; }
  Directory& directory() { return directory_; }
  [[nodiscard]] const Directory& directory() const { return directory_; }
  [[nodiscard]] const Drops& drops() const { return context_.drops; }

 private:
  friend class IpLayer;

  // Takes the frames of Kind::kIp and Kind::kTcp6.
  class IpReceiver {
   public:
    virtual void receive(room::Index from, const Frame& frame, Time now) = 0;

   protected:
    ~IpReceiver() = default;
  };

  void handle_data(const transport::Message& message, Time now);
  void handle_frame(room::Index from, const Frame& frame, Time now);
  void handle_datagram(room::Index from, const Frame& frame);
  void handle_echo(room::Index from, const Frame& frame, Time now);
  void handle_wrapped_stream(room::Index from, Frame frame, Time now);
  Sent send(room::Index to, const Head& head, ByteView data, Time now);
  Sent broadcast(const Head& extended, const Head* stock, ByteView data, Time now);
  // Returns false, and counts a drop, if `data` exceeds the limit.
  bool fits(ByteView data, size_t limit = kMaxDatagram);
  // Returns the index of the peer at `address`. Counts a drop if no peer can be there.
  std::optional<room::Index> find_peer(Ipv4 address);

  LanContext context_;
  Directory directory_;
  Streams streams_{context_};
  size_t next_event_ = 0;
  IpReceiver* ip_receiver_ = nullptr;
  Listener* listener_ = nullptr;
};

}  // namespace relan::lan
