#pragma once

#include "games/blur/protocol/machine.h"
#include "games/blur/protocol/reliable_channel.h"
#include "games/blur/protocol/router.h"

namespace relan::blur {

// A player with no game, who hosts or joins one race. Its timers and traffic are the game's, and its
// messages are our own.
//
// A newcomer counts as meshed once it has heard from every player before it, and those speak only to whom
// they know. So any two meshed players know each other, and only they can take over. Two may both do so, if
// they differ on who is meshed. The lower slot then wins.
class Peer final : public Agent {
 public:
  static constexpr Duration kHeartbeatInterval = std::chrono::seconds(3);
  static constexpr Duration kHostsPatience = std::chrono::seconds(4);
  static constexpr Duration kOthersPatience = std::chrono::seconds(6);
  // After the race, for the last acknowledgements.
  static constexpr Duration kLinger = std::chrono::seconds(1);

  enum class End : uint8_t { kFinished, kNotJoined, kNotMeshed, kDropped, kAlone };

  // Each takes a name for which is_valid_name() holds. The first hosts, and the second joins.
  Peer(const Machine& machine, std::string name, const Stage& stage, Time now);
  Peer(const Machine& machine, std::string name, const Reply& game, Time now);

  void handle_datagram(Socket socket, Endpoint from, ByteView datagram, Time now) override;
  void handle_timeout(Time now) override;
  [[nodiscard]] Time next_deadline() const override;
  [[nodiscard]] bool is_done() const override { return end_.has_value(); }

  [[nodiscard]] std::optional<End> end() const { return end_; }
  // Nothing during a migration.
  [[nodiscard]] std::optional<PeerId> host() const { return is_taking_over_ ? std::nullopt : host_; }
  [[nodiscard]] const Roster& roster() const { return roster_; }
  [[nodiscard]] Progress progress() const { return progress_; }
  Drops& drops() { return router_.drops(); }

 private:
  // What we know of another player, or of a stranger with an association.
  struct Contact {
    std::optional<ReliableChannel> conduit;  // while the association lasts
    Time heard;
    bool has_spoken = false;
    Progress progress = Progress::kConnecting;  // as it has told us, its host
  };

  // Associations and timers: peer.cpp
  Peer(const Machine& machine, std::string name, const SessionKey& key);
  void answer_search(Endpoint from, ByteView datagram);
  void settle(Time now);
  void handle_event(const Router::Event& event, Time now);
  void handle_established(PeerId id, Time now);
  bool handle_message(PeerId from, const Message& message, Time now);
  void tell(PeerId to, Type type, ByteView body, Time now);
  void tell_all(Type type, ByteView body, Time now);
  void shout(Type type, ByteView body);
  void stop(End end, const std::string& why);
  [[nodiscard]] bool is_host() const { return host_ == own_id_; }
  // When the player, or the host that we wait for, is given up.
  [[nodiscard]] Time silent_at(PeerId id, const Contact& contact) const;
  [[nodiscard]] std::string name_of(PeerId id) const;

  // Who plays, and who hosts: peer_roster.cpp
  bool handle_join(PeerId from, ByteView body, Time now);
  bool handle_refusal(PeerId from, ByteView body);
  bool handle_roster(PeerId from, ByteView body, bool is_migration, Time now);
  void adopt(Roster next, Time now);
  bool handle_progress(PeerId from, ByteView body, Time now);
  void handle_dropped(PeerId from, const Dropped& dropped, Time now);
  void handle_silence(PeerId id, Time now);
  void drop(PeerId id, const std::string& why, Time now);
  void elect(Time now);

  // The lobby and the race: peer_race.cpp
  void advance(Time now);
  void lead(Time now);
  void set_progress(Progress progress, Time now);
  void send_periodic(Time now);

  const Machine& machine_;
  std::string name_;
  SessionKey key_;
  PeerId own_id_;
  Router router_;
  std::map<PeerId, Contact> contacts_;
  Roster roster_;  // empty until the host has let us in
  std::optional<PeerId> host_;
  bool is_taking_over_ = false;  // we are the host, and nobody has followed yet
  uint32_t arrivals_ = 0;
  Dropped dropped_;  // by us, and not yet by the host
  Progress progress_ = Progress::kConnecting;
  Time step_ends_ = kNever;  // of loading, the race, or lingering
  Time next_tick_;
  Time next_heartbeat_;
  uint32_t ticks_ = 0;
  std::optional<End> end_;
};

}  // namespace relan::blur
