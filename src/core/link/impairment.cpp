#include "core/link/impairment.h"

#include <algorithm>
#include <deque>
#include <random>
#include <utility>

#include "core/room/join_request.h"

namespace relan::link {
namespace {

// One direction. An empty entry stands for a ping, or its answer.
class Lane {
 public:
  struct Entry {
    Time due;
    std::optional<Bytes> message;
  };

  Lane(const Impairment& impairment, uint64_t seed) : impairment_(impairment), random_(seed) {}

  void push(std::optional<ByteView> message, Time now) {
    if (message && room::class_of(*message) == room::Class::kDatagram &&
        random_() % 1'000'000 < impairment_.loss_per_million)
      return;
    const Duration extra(random_() % static_cast<uint64_t>(impairment_.jitter.count() + 1));
    Entry& entry = entries_.emplace_back(Entry{now + impairment_.delay + extra});
    if (message) entry.message.emplace(message->begin(), message->end());
    held_ += cost_of(entry);
  }

  Entry pop() {
    Entry entry = std::move(entries_.front());
    entries_.pop_front();
    held_ -= cost_of(entry);
    return entry;
  }

  [[nodiscard]] Time due() const { return entries_.empty() ? kNever : entries_.front().due; }
  [[nodiscard]] bool has_room() const { return held_ < Impairment::kMaxHeld; }

 private:
  static size_t cost_of(const Entry& entry) {
    return sizeof entry + (entry.message ? entry.message->size() : 0);
  }

  Impairment impairment_;
  std::mt19937_64 random_;
  std::deque<Entry> entries_;
  size_t held_ = 0;
};

class ImpairedLink final : public Link {
 public:
  // It seems to take `opening` to connect.
  ImpairedLink(std::unique_ptr<Link> real, const Impairment& impairment, uint64_t seed, Duration opening)
      : real_(std::move(real)), opening_(opening), up_(impairment, seed), down_(impairment, ~seed) {}

  // Its end comes after what is held.
  [[nodiscard]] State state() const override {
    if (real_->state() == State::kOpen && is_opening()) return State::kConnecting;
    return real_->state() == State::kClosed && down_.due() != kNever ? State::kClosing : real_->state();
  }
  [[nodiscard]] const std::optional<Failure>& failure() const override { return real_->failure(); }

  std::optional<ByteView> receive() override {
    while (down_.has_room()) {
      const auto message = real_->receive();
      if (!message) break;
      down_.push(message, now_);
    }
    if (real_->take_round_trip()) down_.push(std::nullopt, now_);
    while (now_ >= down_.due() && !is_opening()) {
      current_ = down_.pop().message;
      last_given_ = now_;
      if (current_) return *current_;
      round_trip_ = now_ - std::exchange(pinged_, std::nullopt).value_or(now_);
    }
    return std::nullopt;
  }

  [[nodiscard]] Time last_heard() const override { return std::max(real_->last_heard(), last_given_); }
  [[nodiscard]] bool has_room() const override { return state() == State::kOpen && up_.has_room(); }
  void send(ByteView message) override { up_.push(message, now_); }

  void ping() override {
    if (pinged_) return;
    pinged_ = now_;
    up_.push(std::nullopt, now_);
  }
  std::optional<Duration> take_round_trip() override { return std::exchange(round_trip_, std::nullopt); }

  void flush() override {
    do {
      while (now_ >= up_.due() && real_->has_room()) pass(up_.pop());
      real_->flush();
    } while (now_ >= up_.due() && real_->has_room());
  }

  // Its owner may destroy it next.
  void close() override {
    while (up_.due() != kNever && real_->state() == State::kOpen) pass(up_.pop());
    real_->close();
  }

  void handle_timeout(Time now) override {
    now_ = now;
    opens_ = std::min(opens_, now + opening_);
    real_->handle_timeout(now);
  }

  [[nodiscard]] Time next_deadline() const override {
    return std::min({down_.has_room() ? real_->next_deadline() : kNever,
                     real_->has_room() ? up_.due() : kNever,
                     is_opening() && opens_ != kNever ? opens_ : down_.due()});
  }

 private:
  [[nodiscard]] bool is_opening() const { return now_ < opens_; }
  void pass(const Lane::Entry& entry) { entry.message ? real_->send(*entry.message) : real_->ping(); }

  std::unique_ptr<Link> real_;
  Duration opening_;
  Time opens_ = kNever;
  Lane up_;
  Lane down_;
  Time now_;
  Time last_given_;
  std::optional<Bytes> current_;
  std::optional<Time> pinged_;
  std::optional<Duration> round_trip_;
};

}  // namespace

Dialer impair(Dialer dialer, const Impairment& impairment, uint64_t seed) {
  if (impairment.delay + impairment.jitter == Duration() && impairment.loss_per_million == 0) return dialer;
  return [real = std::move(dialer), impairment, seed](const Url& url) mutable {
    // How long an answer to RESUME is waited for follows from how long the dial took.
    const bool resumes = room::parse_request(url.target).resume.has_value();
    return std::make_unique<ImpairedLink>(real(url), impairment, ++seed,
                                          (resumes ? 2 : 0) * (impairment.delay + impairment.jitter));
  };
}

}  // namespace relan::link
