// The transport of Demonware, Blur's network library, for one session on one UDP socket: address probes, the
// handshake (packets.h) and encrypted Data. As in SCTP, a connection to one peer is an "association".
// A probe is an echo request sent to each address that a peer advertises, to find one that works.
#pragma once

#include <deque>
#include <map>

#include "games/blur/protocol/cipher.h"
#include "games/blur/protocol/task.h"

namespace relan::blur {

// Keeps no state for an unknown sender until it echoes a valid cookie. Drain poll_event() after each call.
class DtlsRouter {
 public:
  static constexpr Duration kProbeInterval = std::chrono::milliseconds(900);
  static constexpr uint8_t kProbeRounds = 4;
  static constexpr Duration kResendInterval = std::chrono::milliseconds(1010);
  static constexpr uint8_t kMaxTransmissions = 6;  // of each handshake packet
  static constexpr uint32_t kCookieSeconds = 60;   // how long a cookie stays valid
  // Blur's timeout is unknown. Blur's peers send at least once a second.
  static constexpr Duration kReceiveTimeout = std::chrono::seconds(10);
  // A handshake from another address cannot replace an association that received Data this recently.
  static constexpr Duration kActiveWindow = std::chrono::seconds(2);
  static constexpr size_t kMaxAssociations = 64;

  struct Options {
    CommonAddress own;
    SessionKey session;
    Entropy entropy;
    std::function<void(Endpoint to, ByteView datagram)> send;
    std::optional<Variants> only;  // fixes the cipher variants; nullopt detects them for each peer
  };

  struct Event {
    enum class Kind : uint8_t {
      kProbeRepeated,  // no probe was answered in time, so they were sent again
      kProbeAnswered,  // `endpoint` is the probed address. Raised for every answer, even a late one
      kEstablished,    // raised again if the peer restarts
      kPacket,
      // The remaining kinds end the association.
      kOwnIdentity,  // the peer has this machine's PeerId
      kUnreachable,  // no address answered a probe
      kInitUnanswered,
      kCookieUnanswered,
      kStaleSession,  // the peer does not know the session ID
      kReceiveTimeout,
    };

    [[nodiscard]] bool is_end() const { return kind >= Kind::kOwnIdentity; }

    Kind kind = Kind::kPacket;
    PeerId peer = 0;
    Endpoint endpoint;
    Bytes packet;  // for kPacket: a valid Fragment
  };

  explicit DtlsRouter(Options options);
  // Sends on the peer socket of `context`, which must outlive the router.
  DtlsRouter(const TaskContext& context, const SessionKey& session)
      : DtlsRouter(Options{context.address, session, context.entropy,
                           std::bind_front(std::cref(context.send), SocketKind::kPeer)}) {}

  // Does nothing if an association exists. `extra` is probed in addition to the advertised addresses.
  void connect(const CommonAddress& peer, Time now, Endpoint extra = kUnset);
  // Local only: the protocol has no disconnect packet.
  void disconnect(PeerId peer) { associations_.erase(peer); }
  // Does nothing unless the association is established.
  void send(PeerId peer, ByteView packet, std::optional<Variants> chosen = {});

  void handle_datagram(Endpoint from, ByteView datagram, Time now);
  void handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const;
  std::optional<Event> poll_event();

  // address_of() and variants_of() need an established association, as after a kEstablished event.
  [[nodiscard]] const CommonAddress& address_of(PeerId peer) const { return associations_.at(peer).address; }
  [[nodiscard]] Variants variants_of(PeerId peer) const {
    return associations_.at(peer).cipher->last_variants();
  }
  [[nodiscard]] size_t associations() const { return associations_.size(); }
  Drops& drops() { return drops_; }

 private:
  enum class State : uint8_t { kProbing, kAwaitsInitAck, kAwaitsCookieAck, kEstablished };

  struct Association {
    PeerId id = 0;
    CommonAddress address;
    State state = State::kProbing;
    Endpoint endpoint;  // while probing, connect()'s `extra`
    Tag own_tag = 0;
    Tag peer_tag = 0;
    std::optional<KeyPair> keys;
    Bytes last_packet;  // the last handshake packet sent, kept for retransmission
    uint8_t transmissions = 0;
    Time deadline;  // the next retransmission or, once established, the receive timeout
    std::optional<DataCipher> cipher;
  };

  // Probes, timers and Data: router.cpp
  void handle(Endpoint from, Probe probe, Time now);
  void handle(Endpoint from, const DataPacket& data, Time now);
  void enter(Association& association, State state, const PeerPacket& packet, Time now);
  void transmit(Association& association, Time now);
  void end(const Association& association, Event::Kind why);
  // Ignores associations that are still probing. Returns null if there is no match.
  Association* find_by_endpoint(Endpoint endpoint);

  // The handshake: router_handshake.cpp
  void handle(Endpoint from, const Init& init, Time now);
  void handle(Endpoint from, const InitAck& ack, Time now);
  void handle(Endpoint from, const CookieEcho& echo, Time now);
  void handle(Endpoint from, const CookieAck& ack, Time now);
  void handle(Endpoint from, const DtlsError& error, Time now);
  [[nodiscard]] bool is_our_cookie(Endpoint from, const CookieEcho& echo, Time now) const;
  std::optional<Drop> check_echo(Endpoint from, const CookieEcho& echo, Time now);
  void establish(Association& association, const Coordinate& shared, Time now);
  [[nodiscard]] Tag make_tag() const;

  Options options_;
  PeerId own_id_;
  Block<28> probe_secret_;
  Block<16> cookie_secret_;
  std::map<PeerId, Association> associations_;
  std::deque<Event> events_;
  Drops drops_;
};

// Returns a clause about the peer, for use in a message.
std::string_view describe(DtlsRouter::Event::Kind kind);

}  // namespace relan::blur
