#pragma once

#include <list>

#include "service/babo/game.h"
#include "service/babo/reporter.h"
#include "service/service.h"

namespace relan::service {

// The Babo Violent games of one process, and their master: at /bv2/ID, /bv2/port/PORT and /master. Call
// run_once() after each wait.
class BaboHost final : public Service {
 public:
  static constexpr size_t kMaxGames = 64;
  // A client asks and goes, and another server dials for each report or talks every 20 s.
  static constexpr Duration kMasterPatience = std::chrono::seconds(60);
  // Each makes up to 140 KB.
  static constexpr size_t kMaxListRequests = 8;

  BaboHost(os::EventLoop& loop, bool takes_rows)
      : loop_(loop), master_([this] { return rows(); }, takes_rows) {}

  [[nodiscard]] bool serves(std::string_view path) const override;
  void adopt(Arrival arrival, std::optional<Refusal> refusal) override;

  void run_once();
  [[nodiscard]] Time next_deadline() const;
  // Go on running until is_idle(), and until the server is.
  void shut_down();
  [[nodiscard]] bool is_idle() const { return !reporter || reporter->is_idle(); }
  [[nodiscard]] std::string drop_summary() const;

  std::list<BaboGame> games;
  std::optional<BaboReporter> reporter;

 private:
  // Of the master, or refused.
  struct Caller {
    std::unique_ptr<BaboLine> line;
    Time deadline;
    size_t requests = 0;
  };

  static bool is_at(const BaboGame& game, std::string_view path);
  std::vector<babo::Row> rows();
  void answer(Caller& caller, const babo::Packet& packet);

  os::EventLoop& loop_;
  Bytes buffer_ = Bytes(64 * kKiB);
  babo::Master master_;
  std::list<Caller> callers_;
  Time next_sweep_;
};

}  // namespace relan::service
