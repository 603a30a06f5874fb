#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "room/request.h"
#include "room/seat.h"

namespace relan::room {

struct RelayLimits {
  size_t max_peers = 32;  // in one room
  size_t max_message = 1 * kMiB;
  // Ordered and bulk messages waiting for one member, who loses the seat beyond either limit. The
  // stream windows of a LAN member add up to 12 MiB at most.
  size_t max_queue_bytes = 16 * kMiB;
  size_t max_queue_messages = 262144;
  Duration ping_after = std::chrono::seconds(15);  // of silence
  Duration dead_after = std::chrono::seconds(45);
  Duration close_wait = std::chrono::seconds(2);
};

// The relay without its sockets: WebSocket bytes in, WebSocket bytes out.
//
// For each connection call open() once, handle_input() with what arrives, and handle_disconnect()
// before its Port is destroyed. After a round of input, take each port from poll_port() and send its
// output, calling refill() whenever that runs empty. Call handle_timeout() at next_deadline().
class Relay {
 public:
  struct Change {
    std::string_view room;
    Index index = 0;
    bool joined = false;
    std::optional<Drop> reason;  // for a member who did not leave by choice
  };

  // Gives unpredictable numbers.
  using Random = std::function<uint64_t()>;
  // For the log. It must not call the relay.
  using Observer = std::function<void(const Change&)>;

  Relay(const RelayLimits& limits, Random random, Observer observer = {});

  void open(Port& port, const Request& request, Time now);
  void handle_input(Port& port, MutableBytes input, Time now);
  void handle_disconnect(Port& port, Time now);
  void handle_timeout(Time now);

  // Tells every client, after what waits for it, that the relay is going away.
  void close_all(Time now);

  // The next port that has output or a new state, or null.
  Port* poll_port();

  // Moves waiting messages to the port's output, by class, until it holds `budget` bytes.
  void refill(Port& port, size_t budget, Time now);

  [[nodiscard]] Time next_deadline() const {
    return rooms_.empty() && closing_.empty() ? kNever : next_sweep_;
  }
  [[nodiscard]] size_t member_count() const { return member_count_; }
  [[nodiscard]] size_t room_count() const { return rooms_.size(); }
  [[nodiscard]] const Drops& drops() const { return drops_; }

 private:
  // Seats: relay.cpp
  void welcome(Seat& seat, Time now);
  void remove(Seat& seat, std::optional<Drop> reason, Time now);
  void remove_overflowed(Time now);

  // Forwarding: relay_forward.cpp
  void handle_message(Seat& from, ByteView message, Time now);
  void forward(const Seat& from, const Data& data, Time now);
  void deliver(Seat& to, Class message_class, Index from, Parts frame, Time now);
  void announce(Seat& to, Index about, ByteView message, Time now);
  SendQueue* queue_for(Seat& to, Class message_class, Parts frame);
  void check_limits(Seat& seat);

  // WebSocket control and keep-alive: relay_ports.cpp
  void handle_frame(Port& port, const ws::Message& message, Time now);
  void send_control(Port& port, ws::Opcode opcode, ByteView payload);
  void close(Port& port, ws::CloseCode code, std::optional<Drop> reason, Time now);
  void check_silence(Seat& seat, bool trim, Time now);
  std::vector<Seat*> all_seats();

  void wake(Port& port) {
    if (!std::exchange(port.listed_, true)) awake_.push_back(&port);
  }

  RelayLimits limits_;
  Random random_;
  Observer observer_;
  Drops drops_;
  std::unordered_map<std::string_view, std::unique_ptr<Room>> rooms_;  // a key views its room's name
  std::vector<Port*> awake_;                                           // null where a port has gone
  size_t next_awake_ = 0;
  std::vector<Port*> closing_;
  std::vector<Seat*> overflowed_;
  size_t member_count_ = 0;
  Time next_sweep_;
  Time next_trim_;
};

}  // namespace relan::room
