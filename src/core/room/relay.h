#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "core/bytes/account_table.h"
#include "core/bytes/histogram.h"
#include "core/room/dismissals.h"
#include "core/room/join_request.h"
#include "core/room/member_state.h"
#include "core/room/registry.h"
#include "core/room/udp_relay.h"

namespace relan::room {

struct RelayLimits {
  // One address's share of a limit of `total`, which is at least `least`.
  [[nodiscard]] size_t share_of(size_t total, size_t least) const {
    return std::max(least, static_cast<size_t>(uint64_t{total} * address_percent / 100));
  }
  // The bytes that may be buffered because of one address.
  [[nodiscard]] size_t address_queue() const {
    return share_of(max_queue_total, std::min(4 * max_queue_bytes, max_queue_total / 4));
  }
  // The bytes per second that one address may send, counted once for each recipient.
  [[nodiscard]] size_t address_rate() const { return share_of(1'000'000'000, 4 * max_rate); }

  size_t address_percent = 3;  // one address's share of the limits for all members
  size_t max_peers = 32;       // in one room
  size_t max_message = 1 * kMiB;
  // Limits on one member's unsent and unacknowledged ordered and bulk messages. Senders wait long before
  // either is reached (see Backlog). Exceeding either evicts the member.
  size_t max_queue_bytes = 16 * kMiB;
  size_t max_queue_messages = 262144;
  // Limit on the bytes buffered for all members. Above it, the address with the most loses members.
  size_t max_queue_total = 512 * kMiB;
  // Bytes per second from one member, with a burst of one second. With zero, nobody is slowed down.
  size_t max_rate = 8'000'000;
  Duration max_hold = std::chrono::seconds(300);  // a hold keeps a disconnected member's place in the room
  // Idle timeout for a member without a hold. The relay sends a ping after a third of this time.
  Duration dead_after = std::chrono::seconds(45);
  Duration away_after = std::chrono::milliseconds(1500);  // idle time until a hold starts
  Duration resume_timeout = std::chrono::seconds(10);     // for a new link to send PROOF or RESUME
  Duration close_timeout = std::chrono::seconds(2);       // timeout for the closing handshake
};

// The relay's protocol logic, with no I/O: WebSocket bytes in, WebSocket bytes out.
//
// For each connection, call open() or reject() once, handle_input() with received bytes, and
// handle_disconnect() before destroying the RelayConnection. After a batch of input, send the output of each
// connection that poll_ready() returns, calling refill() first and whenever the output runs empty. Call
// handle_timeout() at next_deadline().
class Relay {
 public:
  struct Change {
    enum class What : uint8_t { kJoined, kAway, kBack, kLeft };

    std::string_view room;
    Index index = 0;
    What what = What::kJoined;
    std::optional<Drop> reason;  // set if the member was evicted
  };

  // Must be cryptographically secure, because it generates resume tokens and keys.
  using Random = std::function<uint64_t()>;
  // Callback for logging. Must not call back into the relay.
  using Observer = std::function<void(const Change&)>;

  // Connects the relay to its UDP port. The functions are those of a UdpRelay, which several relays may
  // share.
  struct UdpPort {
    IpEndpoint advertised;  // see UdpOffer
    std::function<void(const UdpMember&)> add;
    std::function<void(uint64_t id)> remove;
  };

  // Lets the I/O layer limit members and rooms across several relays. Must not call back into the relay.
  class Admission : NonCopyable {
   public:
    virtual ~Admission() = default;

    // Called for a new member that is not yet in `member.room`, and for one that resumes on `link`. Returns
    // the status with which to close the link, if the client is refused.
    virtual std::optional<websocket::CloseCode> admit(MemberState& member, RelayConnection& link) = 0;
    // Called for a member that has just been taken out of `member.room`.
    virtual void release(MemberState& member) = 0;
  };

  // A dial is a connection attempt. This is three times the rate of relan's client while its link is down.
  static constexpr int kFreeDialsPerMinute = 600;
  static constexpr int kFreeDialsAtOnce = 8;

  Relay(const RelayLimits& limits, Random random, Observer observer = {});
  // Offers a UDP port to the members of keyed rooms. Call this before the first open().
  void set_udp_port(UdpPort port) { udp_ = std::move(port); }
  void set_admission(Admission& admission) { admission_ = &admission; }

  // Whether the request would resume a membership that dismiss() has ended.
  [[nodiscard]] bool is_dismissed(const JoinRequest& request) const {
    return request.resume && dismissals_.contains(*request.resume);
  }
  // Whether the request reclaims a held place, and so is exempt from the limits on new connections. Each
  // member gets kFreeDialsPerMinute exemptions, for at most kFreeDialsAtOnce links that await RESUME.
  bool exempt_resume(const JoinRequest& request, Time now);
  // Joins the requested room, creating it if necessary. Waits for PROOF first if the room is keyed, and for
  // RESUME if the request has a resume token.
  void open(RelayConnection& link, const JoinRequest& request, Time now, const ShareKey& address = {});
  // Rejects a connection that is in no room: sends what is already in its output, then closes it.
  void reject(RelayConnection& link, Time now, const ShareKey& address = {});

  // Empty input only resets the idle timer. `wire_size`, the size with TLS, counts for the rate limit.
  void handle_input(RelayConnection& link, MutableBytes input, Time now, size_t wire_size = 0);
  void handle_disconnect(RelayConnection& link, Time now);
  void handle_timeout(Time now);

  // Closes every link with status 1001 (going away), after the member's queued messages.
  void close_all(Time now);

  // Evicts the selected members with status kRemoved, so that their clients stay out. Returns how many.
  size_t dismiss(const std::function<bool(const MemberState&)>& is_selected, Time now);
  // Evicts members to free what their address holds beyond its share.
  void displace(std::span<MemberState* const> members, Time now);

  // Returns the next connection that has output or a new state, or null.
  RelayConnection* poll_ready();

  // Moves queued messages to the connection's output, in priority order, until it holds `budget` bytes.
  void refill(RelayConnection& link, size_t budget, Time now);

  [[nodiscard]] Time next_deadline() const {
    return members_.empty() && memberless_.empty() ? kNever : std::min(next_sweep_, next_unpause_);
  }
  [[nodiscard]] bool has_room(std::string_view name) const { return rooms_.contains(name); }
  [[nodiscard]] size_t room_count() const { return rooms_.size(); }
  [[nodiscard]] size_t member_count() const { return members_.size(); }
  [[nodiscard]] size_t hold_count() const { return hold_count_; }  // members that can resume
  [[nodiscard]] const Drops& drops() const { return drops_; }
  [[nodiscard]] const auto& rooms() const { return rooms_; }
  [[nodiscard]] uint64_t resume_count() const { return resume_count_; }
  // Covers only the messages that were queued. Most bypass the queue.
  [[nodiscard]] const Histogram& queue_delay() const { return queue_delay_; }

 private:
  // Joining and leaving: relay.cpp
  MemberState* add_member(RelayConnection& link, Room& room, const JoinRequest& request,
                          std::optional<Index> wanted, Time now);
  void welcome(MemberState& member, Time now);
  void evict(MemberState& member, websocket::CloseCode code, std::optional<Drop> reason, Time now);
  void remove(MemberState& member, std::optional<Drop> reason, Time now);
  void remove_overflowed(Time now);
  void erase_if_empty(Room& room);
  void observe(const MemberState& member, Change::What what, std::optional<Drop> reason = std::nullopt) const;

  // Keyed rooms: relay_keyed.cpp
  void challenge(RelayConnection& link, const crypto::PublicKey& room_key, Time now);
  void handle_proof(RelayConnection& link, ByteView message, Time now);
  static bool offers_a_members_prekey(const RelayConnection& link);
  void add_keys(MemberState& member, const RelayConnection& link);
  [[nodiscard]] Welcome::Keyed keyed_welcome(const MemberState& member,
                                             const std::vector<const MemberState*>& listed) const;
  void release_own_seat(const RelayConnection& link, Index seat, Time now);

  // Holding and resuming: relay_resume.cpp
  void issue_ticket(MemberState& member, Duration time, Time now);
  void begin_standby(RelayConnection& link, Room& room, const JoinRequest& request, Time now);
  void handle_resume(RelayConnection& link, ByteView message, Time now);
  void refuse_resume(RelayConnection& link, Index index, websocket::CloseCode reason, Time now);
  void attach(MemberState& member, RelayConnection& link, Time now);
  void end_standby(RelayConnection& link);
  void set_away(MemberState& member, bool away, Time now);
  void handle_ack(MemberState& member, uint32_t count, Time now);

  // Forwarding: relay_forward.cpp
  void handle_message(MemberState& from, ByteView message, Time now);
  // Whether `message` must wait, because its sender's address has its share of a recipient's queue, or of
  // large broadcasts.
  bool must_wait(const MemberState& from, ByteView message, Time now);
  void forward(const MemberState& from, const Data& data, Time now);
  void deliver(MemberState& to, Class message_class, const MemberState& from, ByteView frame, Time now);
  void announce(MemberState& to, const MemberState& about, ByteView message, Time now);
  SendQueue* queue_for(MemberState& to, Class message_class, ByteView frame, Time now);
  // Marks the member for eviction if it is over a queue limit.
  void check_limits(MemberState& member);
  // `paced` applies the congestion window to bulk messages.
  void drain_queue(MemberState& member, size_t budget, bool paced, Time now);

  // Input and WebSocket control frames: relay_connections.cpp
  void decode(RelayConnection& link, MutableBytes input, size_t uncharged, Time now);
  void close_after_error(RelayConnection& link, Time now);
  void handle_input_while_away(MemberState& member, ByteView input, Time now);
  void handle_frame(RelayConnection& link, const websocket::DecodedMessage& message, Time now);
  void send_control(RelayConnection& link, websocket::Opcode opcode, ByteView payload);
  void close(RelayConnection& link, websocket::CloseCode code, std::optional<Drop> reason, Time now);
  void set_memberless(RelayConnection& link, RelayConnection::State state, Time now);

  // Slowing senders down: relay_pacing.cpp
  std::shared_ptr<AddressAccount> account_of(const ShareKey& key, Time now);
  static Duration address_burst(const RelayLimits& limits);
  void charge_member(MemberState& member, size_t bytes, Time now);
  void charge_address(AddressAccount& account, size_t cost, Time now) const;
  void defer(RelayConnection& link, std::optional<ByteView> message, ByteView rest, Time until);
  void defer_for_address(RelayConnection& link, ByteView rest, Time now);
  void defer_for_recipient(RelayConnection& link, ByteView message, ByteView rest, Time now);
  void pause(RelayConnection& link, Time until);
  Time resume_time(RelayConnection& link, Time now);
  void unpause_due(Time now);

  // Shares of memory: relay_memory.cpp
  [[nodiscard]] size_t queue_length(const MemberState& member) const;
  [[nodiscard]] size_t long_queue() const { return limits_.max_queue_bytes / Backlog::kStepsPerLimit; }
  void open_backlog(MemberState& member, size_t queued);
  static void close_backlog(MemberState& member);
  void sweep_backlog(MemberState& member);
  void enforce_memory_shares(size_t total, Time until, Time now);
  void evict_heaviest(size_t (*measure)(const MemberState&, Time), size_t most, size_t limit, Drop reason,
                      Time now);

  // Timers: relay_sweep.cpp
  void begin_sweep(Time now);
  void sweep_member(MemberState& member, Time now);
  void check_idle(MemberState& member, Time now);

  void mark_ready(RelayConnection& link) {
    if (!std::exchange(link.listed_, true)) ready_.push_back(&link);
  }

  // The least cost of one read or one delivery, for the rate limit of an address. Each takes a system call.
  static constexpr size_t kSystemCallCost = 512;
  // How many times a byte counts if it needs new memory. The page faults take longer than forwarding does.
  static constexpr size_t kStorageFactor = 4;
  static constexpr size_t kLargeMessage = 66 * kKiB;  // above the size of any message of relan's own clients

  RelayLimits limits_;
  size_t min_queue_cost_ = limits_.max_queue_bytes / limits_.max_queue_messages;  // see queue_length()
  Duration address_burst_ = address_burst(limits_);
  Random random_;
  Observer observer_;
  std::optional<UdpPort> udp_;
  Admission* admission_ = nullptr;
  Drops drops_;
  Dismissals dismissals_;
  AccountTable<AddressAccount> accounts_;
  std::unordered_map<std::string_view, std::unique_ptr<Room>> rooms_;  // each key points into Room::name
  Registry<MemberState> members_;
  Registry<RelayConnection> memberless_;  // links that await PROOF or RESUME, or are closing
  size_t hold_count_ = 0;
  uint64_t resume_count_ = 0;
  Histogram queue_delay_;

  std::vector<RelayConnection*> ready_;  // for poll_ready(); null where a link has disconnected
  size_t next_ready_ = 0;
  std::vector<MemberState*> overflowed_;  // members that remove_overflowed() will evict
  std::array<ByteQueue, 2> frames_;  // the message being forwarded, encoded as kData and as kExtendedData
  size_t surcharge_ = 0;             // rate-limit cost of the current input beyond its size, in bytes

  std::vector<RelayConnection*> paused_;  // in the order of their turns
  Time next_unpause_ = kNever;

  // One periodic check of all members, done in slices.
  struct Sweep {
    size_t left = 0;     // members still to check, from the back of the registry
    size_t slice = 0;    // members per slice
    Duration pause{};    // between slices
    size_t bytes = 0;    // buffered for the members checked so far
    bool trims = false;  // this sweep frees all unused buffer capacity
  };
  Sweep sweep_;
  Time next_sweep_;
  Time next_trim_;
};

}  // namespace relan::room
