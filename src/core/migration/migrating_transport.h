#pragma once

#include "core/migration/membership.h"
#include "core/migration/peer_table.h"

namespace relan::migration {

// The Transport of a keyed room that can move: to another member's relay when the host is gone, to the older
// of two relays that have the same room, and to a new secret when the host changes the invite.
//
// A move first joins the new relay, and gives up the old one when every peer has followed. PeerTable hides
// the move from the owner. docs/contributors/migration.md has the rules.
class MigratingTransport final : public transport::Transport {
 public:
  // The first successor opens a relay when the link has been down for this long, and each further one waits
  // kSuccessorInterval more.
  static constexpr Duration kTakeoverDelay = std::chrono::seconds(3);
  static constexpr Duration kSuccessorInterval = std::chrono::seconds(5);
  // A member that has learned of another's relay tries for this long to reach it, before opening its own.
  static constexpr Duration kFollowPatience = std::chrono::seconds(20);
  // How long Start::kJoinOrOpen looks for a host.
  static constexpr Duration kOpenDelay = std::chrono::seconds(4);
  // The pause after a failed search: for a member without a relay, and for a host that may have a rival.
  static constexpr Duration kSearchPause = std::chrono::seconds(1);
  static constexpr Duration kProbePause = std::chrono::seconds(10);
  static constexpr Duration kRedirectInterval = std::chrono::seconds(1);
  // The most earlier memberships that are kept for peers that have not followed.
  static constexpr size_t kMaxFormer = 4;

  enum class Start : uint8_t {
    kJoin,
    kSearch,      // as kJoin, but at Options::addresses, which the invite lacks
    kOpen,        // a new room, on our own relay
    kJoinOrOpen,  // a saved room that has no external relay
  };

  struct Options {
    link::Network network;  // its tunnel is for the first relay
    transport::ConnectionOptions connection;
    RoomState room;
    Start start = Start::kJoin;
    std::vector<IpEndpoint> addresses;  // of the invite's relay, if that is a built-in one
  };

  // Start::kOpen needs HostSystem::open_room() to succeed.
  MigratingTransport(std::shared_ptr<HostSystem> system, Options options, Time now);

  // Whether we may call change_invite(): we have been on the relay longer than any other member that could.
  [[nodiscard]] bool is_host() const { return in_room() && peers_.seniors().empty(); }
  [[nodiscard]] std::optional<room::Index> host() const;  // if that is a peer
  [[nodiscard]] bool is_on_built_in_relay() const { return current_->relay.has_value(); }
  // Whether we, or a peer that may still follow us, are between two relays or two rooms.
  [[nodiscard]] bool is_moving(Time now) const;
  // Whether the peer can follow a change of the invite.
  [[nodiscard]] bool can_follow(room::Index peer) const;
  // Moves everyone but `removed` to the room of `invite`. Needs is_host() and not is_moving(). A room on a
  // built-in relay moves to ours.
  void change_invite(link::Invite invite, const std::vector<room::Index>& removed, Time now);
  [[nodiscard]] const RoomState& room() const { return room_; }

  std::optional<transport::Event> poll_event(Time now) override;
  bool send(room::Class message_class, room::Index to, ByteView head, ByteView body, Time now) override {
    return peers_.send(message_class, to, head, body, now);
  }
  void flush(Time now) override;
  [[nodiscard]] Time next_deadline() const override;
  void leave(Time now) override;
  void abandon() override;

  [[nodiscard]] const room::Roster& roster() const override { return peers_.roster(); }
  [[nodiscard]] size_t backlog() const override { return current_->transport().backlog() + peers_.backlog(); }
  [[nodiscard]] paths::PathStatus path_to(room::Index peer, Time now) const override;
  [[nodiscard]] paths::NatStatus nat() const override { return current_->transport().nat(); }

 private:
  // The events of the memberships: migrating_transport.cpp
  bool poll_memberships(Time now);
  void handle_current(const transport::Event& event, Time now);
  void handle_candidate(std::unique_ptr<Membership>& candidate, const transport::Event& event, Time now);
  void handle_peer_event(Membership& membership, const transport::Event& event, Time now);
  void handle_greeting(room::Index from, const Profile& profile);
  void handle_redirect(room::Index from, const Redirect& redirect, Time now);
  void handle_new_invite(room::Index from, const Redirect& redirect, Time now);
  void update_state(const std::function<void()>& change);
  [[nodiscard]] bool is_host(room::Index peer) const { return host() == peer; }
  [[nodiscard]] Profile profile() const;
  [[nodiscard]] std::vector<Membership*> memberships() const;

  // Choosing the relay: migrating_transport_moves.cpp
  void review(Time now);
  void review_takeover(Time now);
  void review_search(Time now);
  void review_formers(Time now);
  void send_redirects(Time now);
  void start_search(bool is_thorough, Time now);
  std::unique_ptr<Membership> join(link::Invite invite, std::shared_ptr<link::Tunnel> tunnel,
                                   uint64_t older_than, Time now);
  std::unique_ptr<Membership> open_own(Time now);
  bool open_saved_room(Time now);
  void promote(std::unique_ptr<Membership> next, Time now);
  void set_current(std::unique_ptr<Membership> next);
  void retire(Membership& former);
  void discard(std::unique_ptr<Membership>& candidate);
  [[nodiscard]] bool is_lost() const;
  // A successor ranks above us, but whoever opens a saved room has only its own clock to go by.
  [[nodiscard]] bool searches_lan_for_rival() const { return !is_founder_ || room_.label; }
  [[nodiscard]] Duration takeover_delay() const;
  [[nodiscard]] bool reaches_relay_owner(Time now) const;
  [[nodiscard]] uint64_t rank_limit() const;
  [[nodiscard]] const room::RoomSecret& secret() const { return room_.invite.secret.value(); }

  std::shared_ptr<HostSystem> system_;
  link::Network network_;  // without a tunnel
  transport::ConnectionOptions options_;
  RoomState room_;
  std::vector<IpEndpoint> addresses_;  // of the first built-in relay that had the invite's room
  PeerTable peers_;

  std::unique_ptr<Membership> current_;
  std::unique_ptr<Membership> search_;                // joins another member's relay
  std::unique_ptr<Membership> standby_;               // on our own relay, until that relay is needed
  std::vector<std::unique_ptr<Membership>> formers_;  // oldest first

  bool has_entered_ = false;
  bool is_founder_ = false;  // we made the secret
  bool is_inviter_ = false;  // the latest change of the invite was ours
  bool is_link_down_ = false;
  bool is_leaving_ = false;
  std::optional<RelayInfo> redirect_;  // the relay to search for
  uint64_t last_redirect_ = 0;         // the rank for which the takeover was last put off
  Time open_at_ = kNever;              // for Start::kJoinOrOpen
  Time takeover_at_ = kNever;          // set while is_lost()
  bool was_refused_ = false;           // since then
  Time next_search_;
  Time next_redirect_;
  Time next_review_;
};

}  // namespace relan::migration
