#pragma once

#include "core/bytes/non_copyable.h"
#include "core/crypto/cpace.h"
#include "core/sessions/directory.h"
#include "core/sessions/table.h"
#include "core/transport/peer_listener.h"

namespace relan::sessions {

// A change in the session, or a player's message. The game receives both through one queue.
struct Event {
  enum class Type : uint8_t {
    kMessage,
    kPlayerAdded,
    kPlayerRemoved,
    kPlayerData,
    kPlayerName,
    kGroupAdded,
    kGroupRemoved,
    kLinked,  // a player was added to a group
    kUnlinked,
    kNested,  // a shortcut to a group was added to a group
    kUnnested,
    kDescription,  // the host changed the session's settings
    kHostChanged,
    kLost,  // the session has ended for us
  };

  Type type = Type::kMessage;
  bool own = false;  // caused by our own call; for kHostChanged, we are the new host
  Id id = 0;         // the sender, or the player or group concerned
  Id other = 0;      // a message's local destination, or the group that a player joined or left
  Bytes data;
  uint32_t flags = 0;  // a message's
};

// The properties of a new player or group, beside its names and data. See Entry.
struct Traits {
  uint32_t flags = 0;
  uint32_t address = 0;
  Id parent = 0;
};

// The players and groups of a session that we have not joined, without their data.
struct Preview {
  std::vector<Entry> players;
  std::vector<Entry> groups;
};

// Converts events to the messages of one API. During the callback the session already reflects the event,
// except that a removed player or group is still present.
class SessionListener : NonCopyable {
 public:
  virtual ~SessionListener() = default;

  virtual void handle_event(Event event) = 0;
};

// One member's state machine for DirectPlay or Activenet sessions. "Host" here means the session host, and a
// stock peer is a client without relan's extensions. docs/contributors/protocol.md has the rules.
//
// The relay delivers ops (protocol messages) to everyone in one order, and each fact has one writer: the
// owner for a player, the host for the description and admissions. So members agree, and elect the same new
// host without messages.
class Session final : public transport::PeerListener {
 public:
  enum class State : uint8_t { kNotInRoom, kOutside, kJoining, kMember };  // kOutside: in no session

  enum class Result : uint8_t {
    kOk,
    kNotInRoom,
    kInSession,  // also returned by create() if the room has a stock host
    kNoSession,
    kNoSuchSession,
    kWrongPassword,
    kNoRoom,      // the session is full or closed
    kUnanswered,  // the host did not answer in time, or the journal overflowed
    kNotAllowed,
    kUnknownId,
    kTooLarge,
    kFull,     // no more players, groups or data keys fit
    kBusy,     // the transport's backlog is too large
    kPending,  // the host has been asked: call again
  };

  using Listing = Directory::Listing;

  struct Options {
    crypto::RandomBytes random;
    // A keyed room has no stock peers and no older relan, so their ways to host and join are refused.
    bool keyed_room = false;
  };

  // How the players' messages reach the listener.
  struct Delivery {
    size_t max_size = kMaxMessage;  // a larger message is dropped
    // If set, a message is one event, with its flags and the destination that the sender named. Otherwise
    // each local recipient has an event, and a message with flags of the API is dropped.
    bool is_verbatim = false;
    uint32_t loss_per_million = 0;  // artificial loss of droppable messages, in each direction
  };

  static constexpr Duration kQueryTimeout = std::chrono::seconds(5);  // for preview() and test_password()
  static constexpr Duration kJoinTimeout = std::chrono::seconds(10);
  static constexpr Duration kHereInterval = std::chrono::seconds(1);
  // Applies if the session sets no maximum. A stock peer never tracks more players than this.
  static constexpr uint32_t kDefaultMaxPlayers = 16;
  // The game's calls fail while this many bytes are unsent. The rest of the queue is for the protocol's ops.
  static constexpr size_t kMaxBacklog = 2 * kMiB;
  static constexpr size_t kMaxJournal = 4096;  // ops in a roster. Each peer may journal a 16th as many
  // Rate limits for join requests and HERE ops, per member and per kJoinTimeout.
  static constexpr uint8_t kMaxJoins = 10;
  static constexpr uint8_t kMaxHereOps = 100;

  Session(const Dialect& dialect, transport::PeerSender& sender, SessionListener& listener, Options options)
      : dialect_(dialect), sender_(sender), listener_(listener), options_(std::move(options)) {}

  // Returns the known sessions, and broadcasts a query (HERE) at most once per kHereInterval.
  std::vector<Listing> discover();
  // These two ask the host of a listed session, and only in DirectPlay. Call again while the result is
  // kPending. A session with a password allows no preview. A password's result is reused for kJoinTimeout.
  std::variant<Preview, Result> preview(const Guid& instance);
  Result test_password(const Guid& instance, std::string_view password);
  Result create(Description description, std::string_view password);
  // kOk means that the join has started. Read join_result() once the state is no longer kJoining.
  Result join(const Guid& instance, std::string_view password);
  [[nodiscard]] Result join_result() const { return join_result_; }
  void close();
  Result describe(Description description, std::string_view password);  // host only: changes the settings

  std::variant<Id, Result> create_player(std::string_view name, std::string_view long_name, ByteView data,
                                         Traits traits = {});
  Result destroy_player(Id id);
  Result evict_player(Id id);  // DirectPlay's host only: has another member destroy its player
  // In DirectPlay, these two also accept a group that we created.
  Result rename_player(Id id, std::string_view name, std::string_view long_name,
                       std::optional<uint32_t> flags = {});
  Result set_data(Id id, uint16_t key, ByteView data);
  std::variant<Id, Result> create_group(std::string_view name, std::string_view long_name, ByteView data,
                                        Traits traits = {});
  Result destroy_group(Id id);                              // and the groups that were created in it
  Result set_shortcut(Id parent, Id group, bool is_added);  // DirectPlay only. We must have created `parent`
  Result set_link(Id group, Id player, bool linked);        // adds the player to the group, or removes it
  Result send(Id from, Id to, ByteView data, uint32_t flags = 0);

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] Index index() const { return index_; }
  [[nodiscard]] Index host() const { return host_; }
  [[nodiscard]] bool is_host() const { return state_ == State::kMember && host_ == index_; }
  [[nodiscard]] const Members& members() const { return members_; }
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

  Delivery delivery;

 private:
  // State for each peer in the room, whether or not the peer is in our session.
  struct Peer {
    // A stock host does not list members without players, so any peer that preceded us may be a member.
    bool might_be_member = false;
    std::optional<Guid> accepted_to;       // the session that last admitted the peer
    std::optional<uint32_t> pending_join;  // the number of its pending KNOCK, or zero for a JOIN
    Index asked_host = room::kEveryone;    // the host that its KNOCK names
    std::optional<Op> about;               // the peer's ABOUT op, until its next SESSION op
    bool is_browsing = false;              // has sent HERE
    std::optional<crypto::PublicKey> key;  // from its KNOCK, unless it is an older relan
    // If we are the host: the proof that the peer's KNOCK must carry.
    std::optional<crypto::Key> expected_tag;
    std::optional<Op> partial_message;  // the pieces so far. `key` is the number of the next piece
  };

  // Our request for a preview, or our test of a password.
  struct Query {
    Guid instance{};
    std::string password;
    uint32_t number = 0;
    Time sent_at;
    Result result = Result::kPending;
    std::optional<crypto::Cpace> cpace;
    Preview preview;
  };

  struct RateLimit {
    // Counts a request, and returns false if the current window already has `limit` requests.
    bool admit(Time now, uint8_t limit) {
      if (now >= since + kJoinTimeout) *this = {now};
      if (count >= limit) return false;
      ++count;
      return true;
    }

    Time since;
    uint8_t count = 0;
  };

  // Our request for a place for one more player.
  struct PlaceRequest {
    uint32_t number = 0;
    Time deadline;  // for the host's answer, and then for the game to use the place
    std::optional<Result> answer;
  };

  struct JournalEntry {
    Index from = 0;
    Op op;
  };

  // session.cpp
  void dispatch(Index from, Op op);
  void handle_here(Index from);
  void handle_session(Index from, Op op);
  void elect_host();
  void announce(Index to);
  void announce_count();
  void reset();
  void post(const Op& op);

  // session_joining.cpp
  void request_join(const Listing& listing);
  void suspend_join();
  void resume_join(const Listing& listing);
  void knock(ByteView proof);
  void fail_join(Result result);
  void handle_request(Index from, const Op& op);
  [[nodiscard]] std::optional<uint32_t> find_refusal(const Peer& joiner, const Op& request) const;
  void admit(Index joiner, const Op& request);
  void add_member(Index index);
  [[nodiscard]] std::vector<Op> roster_for(Index to) const;
  void handle_own_answer(Index from, const Op& op);
  void handle_answer(Index from, const Op& op);
  void forget_until_request(const Op& answer);
  void handle_catch_up(Index from, const Op& op);
  void enter(const Op& answer);
  Index owner_of_entry(const Op& op);
  void restore(const Op& op);
  void add_to_journal(Index from, const Op& op);

  // session_passwords.cpp
  [[nodiscard]] crypto::Key random_key() const;
  const crypto::KeyPair& own_keys();
  [[nodiscard]] crypto::Cpace start_cpace(const Guid& instance, Index joiner, Index host,
                                          std::string_view password, ByteView run_id) const;
  crypto::Cpace offer_proof(const Guid& instance, Index host, std::string_view password, uint32_t number);
  void handle_offer(Index from, const Op& op);
  void handle_challenge(Index from, const Op& op);
  [[nodiscard]] bool knows_password(const Peer& joiner, const Op& request) const;
  void share_password();
  void handle_new_password(Index from, const Op& op);

  // session_previews.cpp
  [[nodiscard]] Result poll(const Query& query) const;
  void handle_peek(Index from, const Op& op);
  void handle_preview(Index from, const Op& op);

  // session_messages.cpp
  void post_message(const Op& message);
  void apply_piece(Index from, const Op& piece);
  void deliver(const Op& message);
  bool is_lost(const Op& message);

  // session_places.cpp
  [[nodiscard]] bool has_free_place() const;
  Result claim_place();
  void release_place();
  void apply_ask(Index from, const Op& op);
  void handle_grant(Index from, const Op& op);

  // session_state.cpp. A false result means that the sender had no right to send the op.
  bool apply(Index from, const Op& op);
  bool apply_player(Index from, const Op& op);
  void apply_data(Entry& player, const Op& op);
  bool apply_group(Index from, const Op& op);
  bool apply_regroup(Index from, const Op& op);
  bool apply_link(Index from, const Op& op);
  bool apply_shortcut(Index from, const Op& op);
  bool apply_eviction(Index from, const Op& op);
  void remove_player(Id id, bool own);
  void remove_group(Id id, bool own);
  void remove_member(Index index);
  void emit(Event event);

  // session_calls.cpp
  [[nodiscard]] Result check_call(Id own_player = 0) const;
  [[nodiscard]] Result check_player(Id id) const { return id == 0 ? Result::kUnknownId : check_call(id); }
  std::variant<Id, Result> create(Op op, const Table& table, const Dialect::Ids& ids, uint32_t& counter);
  Result perform(const Op& op);

  const Dialect& dialect_;
  transport::PeerSender& sender_;
  SessionListener& listener_;
  Options options_;
  Drops drops_;
  State state_ = State::kNotInRoom;
  Index index_ = 0;
  std::map<Index, Peer> peers_;
  Members silent_peers_;  // peers that joined before us and have sent nothing since
  std::map<Index, RateLimit> join_rates_;
  std::map<Index, RateLimit> here_rates_;
  Directory directory_;
  Time here_sent_at_;
  std::optional<crypto::KeyPair> own_keys_;  // made on first use
  std::map<Index, Query> previews_;          // by session host
  std::map<Index, Query> password_tests_;
  std::string tested_password_;
  std::map<Index, RateLimit> test_rates_;  // of our tests of tested_password_, by session host

  Description description_;  // while joining, only the instance and has_password are set
  std::string password_;     // the one that we joined with, or that we require as the host
  std::optional<std::string> changed_password_;  // the host's later password, in case we succeed the host
  Index host_ = room::kEveryone;
  Members members_;
  std::map<Index, crypto::PublicKey> member_keys_;  // a stock peer or an older relan has none
  Members asking_;                                  // members between their ASK and their RELEASE
  Members granted_;                                 // if we are the host, those of them that hold a place
  PlaceRequest place_;
  bool was_admitted_ = false;  // we joined the session, and so hold a place even as its host
  Table players_;
  Table groups_;
  uint32_t player_counter_ = 0;
  uint32_t group_counter_ = 0;

  // The host's roster (its players and groups) is stale on arrival, so we journal the ops received since our
  // request and replay them on top. A stock host sends its roster after ACCEPT, with no end marker.
  uint32_t join_number_ = 0;
  std::optional<crypto::Cpace> cpace_;  // set from our OFFER until our KNOCK
  bool join_hides_password_ = false;  // the join began with a proof, so no successor gets the password either
  Result join_result_ = Result::kOk;
  Time join_deadline_;  // also ends catching_up_
  std::vector<Op> roster_;
  std::vector<JournalEntry> journal_;
  Members overflowed_;        // peers that exceeded their share of the journal
  bool catching_up_ = false;  // a stock host's roster may still be arriving
  bool stock_host_ = false;   // we were admitted by a stock host
  bool muted_ = false;        // suppresses events during a replay
};

}  // namespace relan::sessions
