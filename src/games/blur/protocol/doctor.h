#pragma once

#include <set>

#include "games/blur/protocol/machine.h"
#include "games/blur/protocol/reliable_channel.h"
#include "games/blur/protocol/router.h"

namespace relan::blur {

// Takes the steps of a join, for each game that it finds, and names the one that fails and why. It takes no
// player's place.
class Doctor final : public Agent {
 public:
  static constexpr Duration kSearchInterval = std::chrono::milliseconds(450);
  // For replies that come too late to be listed.
  static constexpr Duration kOvertime = std::chrono::seconds(1);
  // For the answers of a host's other addresses.
  static constexpr Duration kProbeTime = std::chrono::seconds(1);
  // Between two questions above DTLS. Each set of variants is asked with twice.
  static constexpr Duration kQuestionInterval = std::chrono::milliseconds(250);

  struct Finding {
    std::string_view stage;
    bool is_fault = false;
    std::string text;  // for a fault, the cause and the remedy
  };

  using Report = std::function<void(const Finding&)>;

  // With `host` it also asks that machine directly, and looks at no other.
  Doctor(const Machine& machine, std::optional<Ipv4> host, Report report, Time now);

  void handle_datagram(Socket socket, Endpoint from, ByteView datagram, Time now) override;
  void handle_timeout(Time now) override;
  [[nodiscard]] Time next_deadline() const override;
  [[nodiscard]] bool is_done() const override { return step_ == Step::kDone; }
  [[nodiscard]] bool found_fault() const { return found_fault_; }

 private:
  enum class Step : uint8_t { kSearching, kConnecting, kAsking, kMeshing, kDone };
  using Kind = Router::Event::Kind;

  // Of the game that is being examined.
  struct Visit {
    Browser::Listing game;
    PeerId host = 0;
    Router router;
    std::set<Endpoint> answered;
    std::optional<Kind> outcome;  // of the handshake
    uint8_t questions = 0;
    std::optional<Variants> heard;
    // That came only once we had tried other variants. The usual ones are then tried again.
    std::optional<Roster> late_answer;
    std::map<PeerId, Player> unmet;
    bool is_mesh_whole = true;
  };

  // doctor_discovery.cpp
  void search(Time now);
  void handle_reply(Endpoint from, ByteView datagram, Time now);
  void judge_discovery();
  void judge_game(const Browser::Listing& game, size_t found_by);
  void say(std::string_view stage, bool is_fault, std::string text);

  // doctor.cpp
  void visit_next(Time now);
  void settle(Time now);
  void handle_event(const Router::Event& event, Time now);
  bool judge_probes();
  void judge_connection(Time now);
  void ask(Time now);
  void judge_silence();
  void handle_packet(const Fragment& fragment, Time now);
  void meet(const Roster& roster, Time now);

  const Machine& machine_;
  std::optional<Ipv4> host_;
  Report report_;
  Step step_ = Step::kSearching;
  Time due_;
  Time next_search_;
  bool found_fault_ = false;
  std::vector<Browser> searches_;  // as the game's; for full games too; and the same of `host_` alone
  std::map<Unlisted, Endpoint> unlisted_;
  std::deque<Browser::Listing> games_;
  std::optional<Visit> visit_;
};

}  // namespace relan::blur
