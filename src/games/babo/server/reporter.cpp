#include "games/babo/server/reporter.h"

#include <utility>

namespace relan::babo {

void MasterReporter::run(const std::function<std::vector<ServerRow>()>& rows, Time now) {
  using State = link::Link::State;
  if (link_) {
    link_->handle_timeout(now);
    // Discard whatever the master sends.
    while (link_->receive()) {
    }
    if (link_->state() == State::kOpen) {
      for (const GameMessage& message : unsent_) link_->send(framed(message));
      link_->close();
    }
    link_->flush();
    if (link_->state() != State::kClosed) return;
    const auto& failure = link_->failure();
    const bool fails = failure && failure->kind != link::Failure::Kind::kLost;
    if (!std::exchange(has_failed_, fails) && fails)
      log_("cannot report to the master at " + printable(master_.authority()) + ": " + failure->detail +
           ". Trying again every 20 s");
    link_.reset();
  }
  if (now < due_) return;
  due_ = is_finishing_ ? kNever : now + Master::kReportInterval;
  unsent_.clear();
  for (const ServerRow& old : std::exchange(reported_, rows())) {
    if (std::ranges::count(reported_, old.port, &ServerRow::port) == 0)
      unsent_.push_back(GameMessage(kWithdrawal, 2).word(0, old.port));
  }
  for (const ServerRow& row : reported_) unsent_.push_back(row.encode());
  if (!unsent_.empty()) link_ = dialer_(master_);
}

}  // namespace relan::babo
