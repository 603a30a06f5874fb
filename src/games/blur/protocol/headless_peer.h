// Hosts or joins one race without the game. Timers and packet rates match Blur's, but message bodies do not.
#pragma once

#include "games/blur/protocol/reliable_channel.h"
#include "games/blur/protocol/router.h"
#include "games/blur/protocol/task.h"

namespace relan::blur {

// Every player connects to every other. A newcomer is "meshed" once it has received a message from every
// earlier player. Players send only to peers in their roster, so any two meshed players know each other. Only
// a meshed player can become the session host. If two players claim that role, the lower slot wins.
// The roster is the host's list of players. A migration is the choice of a new host after the host is lost.
class HeadlessPeer final : public ProtocolTask {
 public:
  static constexpr Duration kHeartbeatInterval = std::chrono::seconds(3);
  static constexpr Duration kHostTimeout = std::chrono::seconds(4);  // until the host drops a silent player
  static constexpr Duration kClientTimeout =
      std::chrono::seconds(6);  // until a non-host drops a silent player
  // How long to stay after the race, for the last acknowledgements.
  static constexpr Duration kLinger = std::chrono::seconds(1);

  // kNotMeshed: a player was unreachable. kDropped: by the host. kAlone: the host and all others have gone.
  enum class End : uint8_t { kFinished, kNotJoined, kNotMeshed, kDropped, kAlone };

  // The first constructor hosts a race, and the second joins `game`. `name` must pass is_valid_name().
  HeadlessPeer(const TaskContext& context, std::string name, const RaceState& race, Time now);
  HeadlessPeer(const TaskContext& context, std::string name, const LanReply& game, Time now);

  void handle_datagram(SocketKind socket, Endpoint from, ByteView datagram, Time now) override;
  void handle_timeout(Time now) override;
  [[nodiscard]] Time next_deadline() const override;
  [[nodiscard]] bool is_done() const override { return end_.has_value(); }

  [[nodiscard]] std::optional<End> end() const { return end_; }
  // Returns nullopt during a host migration.
  [[nodiscard]] std::optional<PeerId> host() const { return is_taking_over_ ? std::nullopt : host_; }
  [[nodiscard]] const RaceRoster& roster() const { return roster_; }
  [[nodiscard]] Progress progress() const { return progress_; }
  Drops& drops() { return router_.drops(); }

 private:
  // State for each other player, and for each non-player with an association (a DtlsRouter connection).
  struct Contact {
    std::optional<ReliableChannel> channel;  // set while the association is established
    Time last_received;
    bool has_sent_message = false;
    Progress progress = Progress::kConnecting;  // as last reported; tracked only by the host
  };

  // Associations and timers: headless_peer.cpp
  HeadlessPeer(const TaskContext& context, std::string name, const SessionKey& key);
  void answer_search(Endpoint from, ByteView datagram);
  void drain_events(Time now);
  void handle_event(const DtlsRouter::Event& event, Time now);
  void handle_established(PeerId id, Time now);
  bool handle_message(PeerId from, const RaceMessage& message, Time now);
  void send_to(PeerId to, MessageId type, ByteView body, Time now);
  void send_to_all(MessageId type, ByteView body, Time now);  // reliable
  void broadcast(MessageId type, ByteView body);              // unreliable
  void stop(End end, const std::string& why);
  [[nodiscard]] bool is_host() const { return host_ == own_id_; }
  // When the contact times out, if it is a player or the host being joined. Otherwise kNever.
  [[nodiscard]] Time silence_deadline(PeerId id, const Contact& contact) const;
  [[nodiscard]] std::string name_of(PeerId id) const;

  // Roster and host migration: headless_peer_roster.cpp
  bool handle_join(PeerId from, ByteView body, Time now);  // here and below, false means an invalid message
  bool handle_refusal(PeerId from, ByteView body);
  bool handle_roster(PeerId from, ByteView body, bool is_migration, Time now);
  void apply_roster(RaceRoster next, Time now);
  bool handle_progress(PeerId from, ByteView body, Time now);
  void handle_dropped(PeerId from, const DroppedList& dropped, Time now);
  void handle_silence(PeerId id, Time now);
  void drop(PeerId id, const std::string& why, Time now);
  void elect_host(Time now);

  // The lobby and the race: headless_peer_race.cpp
  void advance(Time now);  // updates this peer's progress and, on the host, the phase
  void advance_phase(Time now);
  void set_progress(Progress progress, Time now);
  void send_periodic(Time now);

  const TaskContext& context_;
  std::string name_;
  SessionKey key_;
  PeerId own_id_;
  DtlsRouter router_;
  std::map<PeerId, Contact> contacts_;
  RaceRoster roster_;  // empty until the host accepts the join
  std::optional<PeerId> host_;
  bool is_taking_over_ = false;  // this peer has claimed to be host, and no player has accepted yet
  uint32_t arrivals_ = 0;        // the highest Racer::arrival so far
  DroppedList dropped_;          // dropped locally, but still in the host's roster
  Progress progress_ = Progress::kConnecting;
  Time step_deadline_ = kNever;  // end of loading, of the race or of lingering
  Time next_tick_;               // when the next periodic packet is due
  Time next_heartbeat_;
  uint32_t ticks_ = 0;  // periodic packets sent as host in the lobby
  std::optional<End> end_;
};

}  // namespace relan::blur
