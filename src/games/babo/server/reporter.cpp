#include "games/babo/server/reporter.h"

#include <utility>

namespace relan::server {

void BaboReporter::run(const std::function<std::vector<babo::Row>()>& rows, Time now) {
  using State = link::Link::State;
  if (link_) {
    link_->handle_timeout(now);
    while (link_->receive()) {
    }
    if (link_->state() == State::kOpen) {
      for (const babo::Message& message : unsent_) link_->send(babo::framed(message));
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
  due_ = is_finishing_ ? kNever : now + babo::Master::kReportInterval;
  unsent_.clear();
  for (const babo::Row& old : std::exchange(reported_, rows())) {
    if (std::ranges::count(reported_, old.port, &babo::Row::port) == 0)
      unsent_.push_back(babo::Message(babo::kWithdrawal, 2).word(0, old.port));
  }
  for (const babo::Row& row : reported_) unsent_.push_back(row.encode());
  if (!unsent_.empty()) link_ = dialer_(master_);
}

}  // namespace relan::server
