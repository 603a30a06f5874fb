// Diagnoses why a Blur game cannot be found or joined, for "relan blur doctor".
#pragma once

#include <set>

#include "games/blur/protocol/reliable_channel.h"
#include "games/blur/protocol/router.h"
#include "games/blur/protocol/task.h"

namespace relan::blur {

// Runs each step of a join against every game found, and reports the step that fails. Takes no player slot.
class JoinDoctor final : public ProtocolTask {
 public:
  static constexpr Duration kSearchInterval = std::chrono::milliseconds(450);
  // Extra time after browsing ends, to detect replies that are too late to be listed.
  static constexpr Duration kLateReplyWait = std::chrono::seconds(1);
  // How long to wait for each of a host's addresses to answer a probe (a reachability check).
  static constexpr Duration kProbeTime = std::chrono::seconds(1);
  // Time between roster queries (kWhoHosts). Each set of cipher variants (cipher.h) is tried twice.
  static constexpr Duration kQueryInterval = std::chrono::milliseconds(250);

  struct Finding {
    std::string_view stage;  // such as "discovery" or "handshake"
    bool is_fault = false;
    std::string text;  // for a fault, the cause and the remedy
  };

  using Report = std::function<void(const Finding&)>;

  // If `host` is given, also sends unicast requests to that address, and ignores all other games.
  JoinDoctor(const TaskContext& context, std::optional<Ipv4> host, Report callback, Time now);

  void handle_datagram(SocketKind socket, Endpoint from, ByteView datagram, Time now) override;
  void handle_timeout(Time now) override;
  [[nodiscard]] Time next_deadline() const override;
  [[nodiscard]] bool is_done() const override { return step_ == Step::kDone; }
  [[nodiscard]] bool found_fault() const { return found_fault_; }

 private:
  // kQuerying asks the host for its roster (player list), and kMeshing connects to each player in the roster.
  enum class Step : uint8_t { kSearching, kConnecting, kQuerying, kMeshing, kDone };
  using Kind = DtlsRouter::Event::Kind;

  // State of the join attempt on the game being examined.
  struct Attempt {
    LanBrowser::Listing game;
    PeerId host = 0;
    DtlsRouter router;
    std::set<Endpoint> answered;            // the host's addresses that answered a probe
    std::optional<Kind> outcome;            // of the handshake
    uint8_t queries = 0;                    // kWhoHosts messages sent
    std::optional<Variants> host_variants;  // of the host's last Data packet
    // A roster that arrived in non-default cipher variants. The default variants are then retried.
    std::optional<RaceRoster> variant_roster;
    std::map<PeerId, Racer> pending_players;  // players whose handshake has no outcome yet
    bool is_mesh_complete = true;             // every other player has been reachable so far
  };

  // doctor_discovery.cpp
  void search(Time now);
  void handle_reply(Endpoint from, ByteView datagram, Time now);
  void report_discovery();
  void report_game(const LanBrowser::Listing& game, size_t found_by);
  void pass(std::string_view stage, std::string text) const { callback_({stage, false, std::move(text)}); }
  void fail(std::string_view stage, std::string text);

  // doctor.cpp
  void try_next_game(Time now);
  void drain_events(Time now);
  void handle_event(const DtlsRouter::Event& event, Time now);
  bool report_probes();
  void report_connection(Time now);
  void query(Time now);
  void report_silence();
  void handle_packet(const Fragment& fragment, Time now);
  void connect_to_players(const RaceRoster& roster, Time now);

  const TaskContext& context_;
  std::optional<Ipv4> host_;
  Report callback_;
  Step step_ = Step::kSearching;
  Time deadline_;
  Time next_search_;
  bool found_fault_ = false;
  std::vector<LanBrowser> searches_;       // indexed by SearchKind (doctor_discovery.cpp)
  std::map<ReplyFault, Endpoint> faults_;  // the first sender of each kind of bad reply
  std::deque<LanBrowser::Listing> games_;  // found, but not yet examined
  std::optional<Attempt> attempt_;
};

}  // namespace relan::blur
