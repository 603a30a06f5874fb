#pragma once

#include "core/link/link.h"
#include "games/babo/rules/master.h"

namespace relan::babo {

// Tells another master of our games, on a new connection each time.
class MasterReporter {
 public:
  MasterReporter(link::Dialer dialer, link::Url master, std::function<void(const std::string&)> log, Time now)
      : dialer_(std::move(dialer)),
        master_(std::move(master)),
        log_(std::move(log)),
        due_(now + Master::kFirstReport) {}

  // `rows` is called when a report is due. A game that is no longer among them is withdrawn.
  void run(const std::function<std::vector<Row>()>& rows, Time now);
  // The next report is the last, and is due at once.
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
  std::vector<Message> unsent_;
  std::vector<Row> reported_;
};

}  // namespace relan::babo
