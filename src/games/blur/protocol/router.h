#pragma once

#include <deque>
#include <map>

#include "core/bytes/time.h"
#include "games/blur/protocol/cipher.h"

namespace relan::blur {

// Demonware's transport on one peer socket, for one session: it finds a way to each peer by probes, shakes
// hands, and carries the game's packets. It keeps nothing for a stranger until that has echoed a good cookie.
//
// Take all of poll_event() after each call.
class Router {
 public:
  static constexpr Duration kProbeInterval = std::chrono::milliseconds(900);
  static constexpr uint8_t kProbeRounds = 4;
  static constexpr Duration kResendInterval = std::chrono::milliseconds(1010);
  static constexpr uint8_t kTransmissions = 6;
  static constexpr uint32_t kCookieSeconds = 60;
  // Blur's own is unknown. Its peers are never silent for a second.
  static constexpr Duration kReceiveTimeout = std::chrono::seconds(10);
  // A peer that has been heard this recently is not displaced from another address.
  static constexpr Duration kInUse = std::chrono::seconds(2);
  static constexpr size_t kMaxAssociations = 64;

  struct Options {
    CommonAddress own;
    SessionKey session;
    Entropy entropy;
    std::function<void(Endpoint to, ByteView datagram)> send;
    std::optional<Variants> only;  // as for a Cipher
  };

  struct Event {
    enum class Kind : uint8_t {
      kProbeRepeated,
      kProbeAnswered,  // `endpoint` is the one that was tried. It may come for each, even late
      kEstablished,    // anew, if the peer has restarted
      kPacket,
      // Each of these is the end of the association.
      kOwnIdentity,
      kUnreachable,
      kInitUnanswered,
      kCookieUnanswered,
      kStaleSession,
      kReceiveTimeout,
    };

    [[nodiscard]] bool is_end() const { return kind >= Kind::kOwnIdentity; }

    Kind kind = Kind::kPacket;
    PeerId peer = 0;
    Endpoint endpoint;
    Bytes packet;  // it parses as a Fragment
  };

  explicit Router(Options options);

  // It does nothing if there is an association. `extra` is tried beside the peer's own addresses.
  void connect(const CommonAddress& peer, Time now, Endpoint extra = kUnset);
  // There is no packet that says so.
  void disconnect(PeerId peer) { associations_.erase(peer); }
  // It does nothing unless the association is established.
  void send(PeerId peer, ByteView packet, std::optional<Variants> chosen = {});

  void handle_datagram(Endpoint from, ByteView datagram, Time now);
  void handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const;
  std::optional<Event> poll_event();

  // Of a peer that has just been established, or has just sent a packet.
  [[nodiscard]] const CommonAddress& address_of(PeerId peer) const { return associations_.at(peer).address; }
  [[nodiscard]] Variants variants_of(PeerId peer) const { return associations_.at(peer).cipher->heard(); }
  [[nodiscard]] size_t associations() const { return associations_.size(); }
  Drops& drops() { return drops_; }

 private:
  enum class State : uint8_t { kProbing, kAwaitsInitAck, kAwaitsCookieAck, kEstablished };

  struct Association {
    PeerId id = 0;
    CommonAddress address;
    State state = State::kProbing;
    Endpoint endpoint;  // while probing, the extra one
    Tag own_tag = 0;
    Tag peer_tag = 0;
    std::optional<KeyPair> keys;
    Bytes repeated;  // the last packet of the handshake that we sent
    uint8_t transmissions = 0;
    Time due;
    std::optional<Cipher> cipher;
  };

  // Probes, timers and Data: router.cpp
  void handle(Endpoint from, Probe probe, Time now);
  void handle(Endpoint from, const Data& data, Time now);
  void enter(Association& association, State state, const Packet& packet, Time now);
  void transmit(Association& association, Time now);
  void end(const Association& association, Event::Kind why);
  // It passes over those that still probe.
  Association* at(Endpoint endpoint);

  // The handshake: router_handshake.cpp
  void handle(Endpoint from, const Init& init, Time now);
  void handle(Endpoint from, const InitAck& ack, Time now);
  void handle(Endpoint from, const CookieEcho& echo, Time now);
  void handle(Endpoint from, const CookieAck& ack, Time now);
  void handle(Endpoint from, const Error& error, Time now);
  [[nodiscard]] bool is_our_cookie(Endpoint from, const CookieEcho& echo, Time now) const;
  std::optional<Drop> find_objection(Endpoint from, const CookieEcho& echo, Time now);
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

// As part of a sentence about the peer.
std::string_view describe(Router::Event::Kind kind);

}  // namespace relan::blur
