#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "core/bytes/histogram.h"
#include "core/room/join_request.h"
#include "core/room/member_state.h"
#include "core/room/registry.h"

namespace relan::room {

struct RelayLimits {
  size_t max_peers = 32;  // in one room
  size_t max_message = 1 * kMiB;
  // Ordered and bulk messages that wait for one member or for its ACK. It loses the seat beyond either
  // limit. The stream windows of a LAN member add up to 12 MiB at most.
  size_t max_queue_bytes = 16 * kMiB;
  size_t max_queue_messages = 262144;
  // All that is held for all members. Beyond it, those with the most lose their seats.
  size_t max_queue_total = 512 * kMiB;
  // Bytes a second from one member, who may run a second ahead. Zero is no limit.
  size_t max_rate = 8'000'000;
  Duration max_hold = std::chrono::seconds(300);
  // For a member without a hold. It is pinged after a third of this silence.
  Duration dead_after = std::chrono::seconds(45);
  Duration away_after = std::chrono::milliseconds(1500);  // of silence, for a member with a hold
  Duration resume_wait = std::chrono::seconds(10);        // for RESUME
  Duration close_wait = std::chrono::seconds(2);
};

// The relay without its sockets: WebSocket bytes in, WebSocket bytes out.
//
// For each connection call open() or turn_away() once, handle_input() with what arrives, and
// handle_disconnect() before its RelayConnection is destroyed. After a round of input, take each port from
// poll_port() and send its output, calling refill() first and whenever that runs empty. Call handle_timeout()
// at next_deadline().
class Relay {
 public:
  struct Change {
    enum class What : uint8_t { kJoined, kAway, kBack, kLeft };

    std::string_view room;
    Index index = 0;
    What what = What::kJoined;
    std::optional<Drop> reason;  // for a member who did not leave by choice
  };

  // Gives unpredictable numbers.
  using Random = std::function<uint64_t()>;
  // For the log. It must not call the relay.
  using Observer = std::function<void(const Change&)>;

  // Three times what our client dials while its link is down.
  static constexpr int kFreeDialsPerMinute = 600;
  static constexpr int kFreeDialsAtOnce = 8;

  Relay(const RelayLimits& limits, Random random, Observer observer = {});

  // Whether the request is for a seat that is held, and so should count towards no limit on newcomers.
  // Each seat gets kFreeDialsPerMinute of these, and kFreeDialsAtOnce standing by.
  bool waive_dial(const JoinRequest& request, Time now);
  // It makes the room if need be.
  void open(RelayConnection& port, const JoinRequest& request, Time now);
  // Sends what is in the port's output, and closes it.
  void turn_away(RelayConnection& port, Time now);

  // Empty input says that the client was heard from. `on_wire` is the size with TLS, if that is more.
  void handle_input(RelayConnection& port, MutableBytes input, Time now, size_t on_wire = 0);
  void handle_disconnect(RelayConnection& port, Time now);
  void handle_timeout(Time now);

  // Tells every client, after what waits for it, that the relay is going away.
  void close_all(Time now);

  // Unseats those that the operator has chosen, and tells them not to come back. It gives how many.
  size_t dismiss(const std::function<bool(const MemberState&)>& is_chosen, Time now);

  // The next port that has output or a new state, or null.
  RelayConnection* poll_port();

  // Moves waiting messages to the port's output, by class, until it holds `budget` bytes.
  void refill(RelayConnection& port, size_t budget, Time now);

  [[nodiscard]] Time next_deadline() const {
    return seats_.empty() && unseated_.empty() ? kNever : std::min(next_sweep_, next_unpause_);
  }
  [[nodiscard]] bool has_room(std::string_view name) const { return rooms_.contains(name); }
  [[nodiscard]] size_t room_count() const { return rooms_.size(); }
  [[nodiscard]] size_t member_count() const { return seats_.size(); }
  // Members with a hold, and those of them that have no connection.
  [[nodiscard]] size_t hold_count() const { return hold_count_; }
  [[nodiscard]] size_t detached_count() const { return detached_count_; }
  [[nodiscard]] const Drops& drops() const { return drops_; }
  [[nodiscard]] const auto& rooms() const { return rooms_; }
  [[nodiscard]] uint64_t resume_count() const { return resume_count_; }
  // Of the messages that had to wait for a member's link. Most do not.
  [[nodiscard]] const Histogram& queue_delay() const { return queue_delay_; }

 private:
  // Seats: relay.cpp
  MemberState* take_seat(RelayConnection& port, Room& room, const JoinRequest& request,
                         std::optional<Index> wanted, Time now);
  void welcome(MemberState& seat, Time now);
  void evict(MemberState& seat, websocket::CloseCode code, std::optional<Drop> reason, Time now);
  void remove(MemberState& seat, std::optional<Drop> reason, Time now);
  void remove_overflowed(Time now);
  void forget_if_empty(Room& room);
  void observe(const MemberState& seat, Change::What what, std::optional<Drop> reason = std::nullopt) const;

  // Holding and resuming: relay_resume.cpp
  void give_hold(MemberState& seat, Duration time, Time now);
  void stand_by(RelayConnection& port, Room& room, const JoinRequest& request, Time now);
  void handle_resume(RelayConnection& port, ByteView message, Time now);
  void attach(MemberState& seat, RelayConnection& port, Time now);
  void end_standby(RelayConnection& port);
  void set_away(MemberState& seat, bool away, Time now);
  void handle_ack(MemberState& seat, uint32_t count, Time now);

  // Forwarding: relay_forward.cpp
  void handle_message(MemberState& from, ByteView message, Time now);
  void forward(const MemberState& from, const Data& data, Time now);
  void deliver(MemberState& to, Class message_class, Index from, ByteView frame, Time now);
  void announce(MemberState& to, Index about, ByteView message, Time now);
  SendQueue* queue_for(MemberState& to, Class message_class, ByteView frame, Time now);
  // Gives whether the seat is more than half way to a limit.
  bool check_limits(MemberState& seat);
  void drain_queue(MemberState& seat, size_t budget, bool paced, Time now);

  // WebSocket control and the rate limit: relay_ports.cpp
  void handle_input_while_away(MemberState& seat, ByteView input, Time now);
  void handle_frame(RelayConnection& port, const websocket::Message& message, Time now);
  void charge(MemberState& seat, size_t bytes, Time now);
  void unpause_due(Time now);
  void send_control(RelayConnection& port, websocket::Opcode opcode, ByteView payload);
  void close(RelayConnection& port, websocket::CloseCode code, std::optional<Drop> reason, Time now);
  void let_go(RelayConnection& port, RelayConnection::State state, Time now);

  // Timers: relay_sweep.cpp
  void begin_sweep(Time now);
  void check_seat(MemberState& seat, Time now);
  void check_silence(MemberState& seat, Time now);
  void shed_largest(Time now);

  void wake(RelayConnection& port) {
    if (!std::exchange(port.listed_, true)) awake_.push_back(&port);
  }

  RelayLimits limits_;
  Random random_;
  Observer observer_;
  Drops drops_;
  std::unordered_map<std::string_view, std::unique_ptr<Room>> rooms_;  // a key views its room's name
  Registry<MemberState> seats_;
  Registry<RelayConnection> unseated_;  // standing by or closing
  size_t hold_count_ = 0;
  size_t detached_count_ = 0;
  uint64_t resume_count_ = 0;
  Histogram queue_delay_;

  std::vector<RelayConnection*> awake_;  // null where a port has gone
  size_t next_awake_ = 0;
  std::vector<MemberState*> overflowed_;
  std::array<ByteQueue, 2> frames_;  // the message being forwarded, in its stock and extended forms
  bool pressing_ = false;            // it has gone to a member who reads, and cannot keep up
  size_t surcharge_ = 0;             // bytes that the present input costs beyond its size

  std::vector<RelayConnection*> paused_;
  Time next_unpause_ = kNever;

  struct Sweep {
    size_t left = 0;  // seats, from the back of the registry
    size_t slice = 0;
    Duration pause{};
    size_t bytes = 0;
    bool trims = false;
  };
  Sweep sweep_;
  Time next_sweep_;
  Time next_trim_;
};

}  // namespace relan::room
