#pragma once

#include <bitset>
#include <deque>

#include "core/bytes/non_copyable.h"
#include "core/sessions/table.h"
#include "core/transport/peer_listener.h"

namespace relan::sessions {

// What the game is told, in one order with the players' messages.
struct Event {
  enum class Type : uint8_t {
    kMessage,
    kPlayerAdded,
    kPlayerRemoved,
    kPlayerData,
    kPlayerName,
    kGroupAdded,
    kGroupRemoved,
    kLinked,
    kUnlinked,
    kDescription,
    kHostChanged,
    kLost,
  };

  Type type = Type::kMessage;
  bool own = false;  // by a call of ours, or with kHostChanged, we are the host
  Id id = 0;         // the sender, or whom it is about
  Id other = 0;      // a message's local destination, or a link's group
  Bytes data;
};

// Turns events into what one API's games receive. The session is as the event has left it, except that what
// is being removed is still there.
class Listener : NonCopyable {
 public:
  virtual ~Listener() = default;

  virtual void handle_event(Event event) = 0;
};

// One peer's part in the sessions of a room, under DirectPlay or Activenet.
//
// The relay gives everyone the same order, and each fact has one writer: a player is its owner's, and the
// description and admissions are the host's. So members agree, and on the host's departure each elects the
// same successor without a word. docs/contributors/protocol.md has the rules.
class Session final : public transport::PeerListener {
 public:
  enum class State : uint8_t { kUnseated, kOutside, kJoining, kMember };

  enum class Result : uint8_t {
    kOk,
    kNoSeat,
    kInSession,  // or a stock host's session is in the way of a second one
    kNoSession,
    kNoSuchSession,
    kWrongPassword,
    kNoRoom,
    kUnanswered,
    kNotAllowed,
    kUnknownId,
    kTooLarge,
    kFull,
    kBusy,  // the link is behind
  };

  struct Listing {
    Index host = 0;
    Description description;
    bool extended = false;  // its host knows our ops
  };

  static constexpr Duration kJoinTimeout = std::chrono::seconds(10);
  static constexpr Duration kAskInterval = std::chrono::seconds(1);
  // In a session with no maximum. A stock peer keeps no more than this in any.
  static constexpr uint32_t kDefaultMaxPlayers = 16;
  // What a game sends leaves room in the link's queue for what the protocol must.
  static constexpr size_t kMaxBacklog = 2 * kMiB;
  static constexpr size_t kMaxJournal = 4096;
  // From one member, in kJoinTimeout.
  static constexpr uint8_t kMaxJoins = 10;
  static constexpr uint8_t kMaxQuestions = 100;

  Session(const Dialect& dialect, transport::PeerSender& outlet, Listener& listener)
      : dialect_(dialect), outlet_(outlet), listener_(listener) {}

  // Finding and joining: session.cpp
  // Asks again, unless it has just done so.
  const std::vector<Listing>& look_around();
  Result create(Description description, std::string_view password);
  // kOk means that it has started. When the state is no longer kJoining, join_result() says how it went.
  Result join(const Guid& instance, std::string_view password);
  [[nodiscard]] Result join_result() const { return join_result_; }
  void close();
  Result describe(Description description, std::string_view password);

  // Players, groups and messages: session_calls.cpp
  std::variant<Id, Result> create_player(std::string_view name, std::string_view long_name, ByteView data);
  Result destroy_player(Id id);
  // In DirectPlay these two also take a group that we made.
  Result rename_player(Id id, std::string_view name, std::string_view long_name);
  Result set_data(Id id, uint16_t key, ByteView data);
  std::variant<Id, Result> create_group(std::string_view name, std::string_view long_name, ByteView data);
  Result destroy_group(Id id);
  Result set_link(Id group, Id player, bool linked);
  Result send(Id from, Id to, ByteView data);

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] Index index() const { return index_; }
  [[nodiscard]] Index host() const { return host_; }
  [[nodiscard]] bool is_host() const { return state_ == State::kMember && host_ == index_; }
  [[nodiscard]] const std::bitset<256>& members() const { return members_; }
  [[nodiscard]] Description description() const;
  [[nodiscard]] const std::string& password() const { return password_; }
  [[nodiscard]] const Table& players() const { return players_; }
  [[nodiscard]] const Table& groups() const { return groups_; }
  [[nodiscard]] const Drops& drops() const { return drops_; }

  void handle_room_entered(const transport::RoomEntered& entered) override;
  void handle_room_exited() override;
  void handle_left(Index index) override;
  void handle_data(Index from, ByteView payload) override;
  void handle_timeout() override;

 private:
  // What everyone in the room knows of a peer, member or not.
  struct Peer {
    // A stock host does not list members without players, so one who came before us might be one.
    bool might_be_member = false;
    std::optional<Guid> accepted_to;
    std::optional<uint32_t> asking;    // the number of its knock, or zero for a stock join
    std::optional<Description> about;  // its host's kAbout, until the kSession that follows

    bool looks = false;  // it has asked who hosts, and may never ask again

    // Only a host keeps these.
    std::string password;
    Time reserved_until;  // a place for its first player
  };

  struct Rate {
    // Gives whether this one is within the most for a kJoinTimeout.
    bool admit(Time now, uint8_t most) {
      if (now >= since + kJoinTimeout) *this = {now};
      if (count >= most) return false;
      ++count;
      return true;
    }

    Time since;
    uint8_t count = 0;
  };

  struct Noted {
    Index from = 0;
    Op op;
  };

  // session.cpp
  void dispatch(Index from, Op op);
  void handle_question(Index from);
  void handle_session(Index from, Op op);
  void elect();
  void announce(Index to);
  void announce_count();
  void lose();
  void reset();
  void post(const Op& op);
  [[nodiscard]] const Listing* find_listing(const Guid& instance) const;

  // session_joining.cpp
  void knock(const Listing& listing);
  void end_join(Result result);
  void handle_request(Index from, const Op& op);
  [[nodiscard]] std::optional<uint32_t> find_refusal(Index from, std::string_view password) const;
  [[nodiscard]] std::vector<Op> catch_up_for(Index to) const;
  void take_answer(Index from, const Op& op);
  void handle_answer(Index from, const Op& op);
  void forget_until_request(const Op& answer);
  void handle_catch_up(Index from, const Op& op);
  void enter(const Op& answer);
  void restore(const Op& op);
  void note(Index from, const Op& op);

  // session_state.cpp. Each gives whether the sender had the right.
  bool apply(Index from, const Op& op);
  bool apply_player(Index from, const Op& op);
  bool apply_data(Entry& player, const Op& op);
  bool apply_group(Index from, const Op& op);
  bool apply_regroup(Index from, const Op& op);
  bool apply_link(Index from, const Op& op);
  void remove_player(Id id, bool own);
  void remove_member(Index index);
  void deliver(const Op& message);
  void raise(Event event);

  // session_calls.cpp
  [[nodiscard]] Result check_call(Id own_player = 0) const;
  std::variant<Id, Result> create(Op op, const Table& table, const Dialect::Ids& ids, uint32_t& counter);
  Result regroup(Id id, std::string_view name, std::string_view long_name, ByteView data);
  Result perform(const Op& op);

  const Dialect& dialect_;
  transport::PeerSender& outlet_;
  Listener& listener_;
  Drops drops_;
  State state_ = State::kUnseated;
  Index index_ = 0;
  std::map<Index, Peer> peers_;
  std::bitset<256> unheard_;  // were here before us, and have not spoken since
  std::map<Index, Rate> join_rates_;
  std::map<Index, Rate> question_rates_;
  std::vector<Listing> listings_;  // one for each host
  Time asked_at_;

  Description description_;  // while joining, only its instance
  std::string password_;
  Index host_ = room::kEveryone;
  std::bitset<256> members_;
  Table players_;
  Table groups_;
  uint32_t player_counter_ = 0;
  uint32_t group_counter_ = 0;

  // The host's picture of the session is a little old when it arrives, and what has been said since our
  // request is played over it. A stock host's comes after its answer, with no end mark.
  uint32_t knock_ = 0;
  Result join_result_ = Result::kOk;
  Time join_deadline_;  // also the end of catching up
  std::vector<Op> picture_;
  std::vector<Noted> journal_;
  std::bitset<256> overflowed_;  // said more than the journal holds
  bool catching_up_ = false;
  bool stock_host_ = false;  // the one that admitted us
  bool quiet_ = false;
};

}  // namespace relan::sessions
