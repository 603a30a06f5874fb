#include "apps/reach/tunnel/guest.h"

namespace relan::tunnel {

// A new search has a new id, at which no host knocks that has read only our earlier contact.
void Guest::set_rank_limit(std::optional<uint64_t> older_than) {
  if (std::exchange(rank_limit_, older_than) != older_than) end_search();
}

Guest::Step Guest::step() const {
  if (!search_) return Step::kIdle;
  const auto& host = search_->host;
  if (!search_->puncher) {
    const dht::Board::Status status = dht_status();
    return status.answering == 0 ? Step::kNoDht : status.storing == 0 ? Step::kSlowDht : Step::kNoHost;
  }
  if (host->is_symmetric() && contact().is_symmetric() && !contact().mapped) return Step::kBothSymmetric;
  return search_->puncher->has_guessed() ? Step::kGuessing : Step::kPunching;
}

bool Guest::is_hopeless(Time now) const {
  return (step() == Step::kNoDht && now >= search_->started + kDhtPatience) ||
         (step() == Step::kBothSymmetric && now >= search_->found + kSymmetricPatience);
}

bool Guest::wants_mapping(Time now) const {
  return search_ && search_->host &&
         (search_->host->is_symmetric() || contact().is_symmetric() || now >= search_->found + kMapAfter);
}

void Guest::handle_probe(const Path& path, Type type, SessionId id, ByteView packet, Time now) {
  if (!search_ || id != search_->id) return drops_.add(Drop::kUnknownSession);
  if (type == Type::kKnock && search_->initiator.is_knock(packet)) {
    if (!answers_.try_spend(kAnswerCost, std::chrono::seconds(1), now)) return drops_.add(Drop::kAnswerRate);
    return setup_.send(path, search_->initiator.hello());
  }
  const auto keys = type == Type::kWelcome ? search_->initiator.finish(packet) : std::nullopt;
  if (!keys) return drops_.add(Drop::kForged);
  has_guessed_ = step() == Step::kGuessing;
  sessions_.clear();
  sessions_.emplace_back(setup_, drops_, Session::Options{id, /*is_host=*/false, *keys, path}, now);
  end_search();
}

void Guest::handle_peer(uint32_t id, const Contact& peer, Time now) {
  if (id != dht::Board::kHostId || (rank_limit_ && peer.rank >= rank_limit_)) return;
  search_->host = peer;
  search_->failed_punches = 0;
  search_->found = std::min(search_->found, now);
  if (search_->published == kNever) return;  // handle_own_change() will start the punch
  // The host punches for a limited time after it reads our contact, so an old contact is published again.
  start_punch(/*publishes=*/now > search_->published + Puncher::kDuration / 4, now);
}

void Guest::handle_own_change(Time now) {
  search_->failed_punches = 0;
  start_punch(/*publishes=*/true, now);
}

void Guest::punch(Time now) {
  const bool is_needed = now < wanted_until_ && (sessions_.empty() || !session()->is_alive(now));
  if (!is_needed) return end_search();
  if (!search_) start_search(now);
  std::optional<Puncher>& puncher = search_->puncher;
  if (puncher && puncher->has_ended(now)) {
    ++search_->failed_punches;
    start_punch(/*publishes=*/true, now);
  }
  board_->set_urgent(now < search_->started + Puncher::kDuration, now);
  if (!puncher) return;
  while (const auto path = puncher->poll_known(now)) setup_.send(*path, search_->initiator.hello());
  while (const auto path = puncher->poll_guess(now)) setup_.send(*path, search_->initiator.hello());
}

Time Guest::next_punch() const {
  if (!search_) return kNever;
  const auto& puncher = search_->puncher;
  return puncher ? std::min({wanted_until_, puncher->next_known(), puncher->next_guess()}) : wanted_until_;
}

void Guest::start_search(Time now) {
  const SessionId id = std::max(setup_.random_number(), dht::Board::kHostId + 1);
  search_.emplace(Search{id, Initiator(setup_, id), now});
  enter_dht(id, now);
}

void Guest::end_search() {
  search_.reset();
  leave_dht();
}

void Guest::start_punch(bool publishes, Time now) {
  if (publishes) {
    board_->publish(contact().encode(), now);
    search_->published = now;
  }
  if (!search_->host) return;
  search_->puncher.emplace(contact(), *search_->host, setup_.random_number(), now);
  if (search_->failed_punches % kPunchesPerGuessing != 0) search_->puncher->skip_guessing();
}

}  // namespace relan::tunnel
