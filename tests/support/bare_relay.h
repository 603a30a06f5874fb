#pragma once

#include <list>

#include "core/room/relay.h"
#include "support/bytes.h"

namespace relan::test {

// Builds a masked WebSocket frame. `first` is its first byte: 0x82 for a whole binary message.
Bytes client_frame(uint8_t first, ByteView payload);

// "10 01 68" for a binary message; "text 68", "ping", "pong 01" or "close 03 e8" for the others.
std::string describe(const websocket::DecodedMessage& message);

// The relay's core with no network and no client library, for tests of its exact bytes.
class BareRelay {
 public:
  class Client : public room::RelayConnection {
   public:
    explicit Client(BareRelay& owner) : RelayConnection(owner.limits_.max_message), owner_(owner) {}

    void send(ByteView message) { send_bytes(client_frame(0x82, message)); }
    void send(std::string_view message) { send(hex(message)); }
    void send_bytes(Bytes bytes) { owner_.relay_.handle_input(*this, bytes, owner_.now_); }
    void disconnect() { owner_.relay_.handle_disconnect(*this, owner_.now_); }

    // Both unblock the connection and return all that the relay has queued for this client.
    Bytes read_bytes();
    Lines read();

   private:
    BareRelay& owner_;
  };

  explicit BareRelay(const room::RelayLimits& limits = {});

  Client& connect(std::string_view target = "/room", const ShareKey& address = {});
  // Discards every client's pending output.
  void read_all();
  void disconnect_all();
  // Advances the clock, running each timer that falls due.
  void wait(Duration duration);

  room::Relay& relay() { return relay_; }
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] uint64_t dropped(room::Drop drop) const { return relay_.drops()[drop]; }
  // The observer's log, in lines such as "room 0 joined", "room 0 left" or "room 0 silent".
  [[nodiscard]] const Lines& changes() const { return changes_; }

 private:
  room::RelayLimits limits_;
  Time now_ = Time(std::chrono::hours(1));
  uint64_t epochs_ = 0;  // stands in for the random source; counts from 1 so that tests can predict epochs
  Lines changes_;
  room::Relay relay_;
  std::list<Client> clients_;
};

}  // namespace relan::test
