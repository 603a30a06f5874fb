#pragma once

#include "core/link/link.h"
#include "games/babo/rules/master.h"

namespace relan::babo {

// Reports this server's games to a remote master server (game list), on a new connection for each report.
class MasterReporter {
 public:
  MasterReporter(link::Dialer dialer, link::Url master, std::function<void(const std::string&)> log, Time now)
      : dialer_(std::move(dialer)),
        master_(std::move(master)),
        log_(std::move(log)),
        due_(now + Master::kFirstReport) {}

  // Calls `rows` when a report is due. Withdraws the games that are no longer in the result.
  void run(const std::function<std::vector<ServerRow>()>& rows, Time now);
  // Makes one last report due at once.
  void finish() {
    is_finishing_ = true;
    due_ = {};
  }
  [[nodiscard]] Time next_deadline() const { return link_ ? link_->next_deadline() : due_; }
  [[nodiscard]] bool is_idle() const { return !link_ && due_ == kNever; }

 private:
  link::Dialer dialer_;
  link::Url master_;
  std::function<void(const std::string&)> log_;
  Time due_;
  bool is_finishing_ = false;
  bool has_failed_ = false;
  std::unique_ptr<link::Link> link_;
  std::vector<GameMessage> unsent_;
  std::vector<ServerRow> reported_;  // the games of the last report, one row each
};

}  // namespace relan::babo
