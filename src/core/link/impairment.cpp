#include "core/link/impairment.h"

#include <algorithm>
#include <deque>
#include <random>
#include <utility>

#include "core/room/join_request.h"

namespace relan::link {
namespace {

// The delay queue for one direction. An entry without a message represents a ping or a pong.
class DelayQueue {
 public:
  struct Entry {
    Time due;
    std::optional<Bytes> message;
  };

  DelayQueue(const Impairment& impairment, uint64_t seed) : impairment_(impairment), random_(seed) {}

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
  [[nodiscard]] bool has_space() const { return held_ < Impairment::kMaxHeld; }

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
  // The link appears to take `connect_delay` to connect.
  ImpairedLink(std::unique_ptr<Link> inner, const Impairment& impairment, uint64_t seed,
               Duration connect_delay)
      : inner_(std::move(inner)),
        connect_delay_(connect_delay),
        up_(impairment, seed),
        down_(impairment, ~seed) {}

  // The link reports kClosed only after the delayed messages have been received.
  [[nodiscard]] State state() const override {
    if (inner_->state() == State::kOpen && is_opening()) return State::kConnecting;
    return inner_->state() == State::kClosed && down_.due() != kNever ? State::kClosing : inner_->state();
  }
  [[nodiscard]] const std::optional<Failure>& failure() const override { return inner_->failure(); }

  std::optional<ByteView> receive() override {
    while (down_.has_space()) {
      const auto message = inner_->receive();
      if (!message) break;
      down_.push(message, now_);
    }
    if (inner_->take_rtt()) down_.push(std::nullopt, now_);
    while (now_ >= down_.due() && !is_opening()) {
      current_ = down_.pop().message;
      last_delivery_ = now_;
      if (current_) return *current_;
      round_trip_ = now_ - std::exchange(ping_sent_at_, std::nullopt).value_or(now_);
    }
    return std::nullopt;
  }

  [[nodiscard]] Time last_received() const override {
    return std::max(inner_->last_received(), last_delivery_);
  }
  [[nodiscard]] bool has_space() const override { return state() == State::kOpen && up_.has_space(); }
  void send(ByteView message) override { up_.push(message, now_); }

  void ping() override {
    if (ping_sent_at_) return;
    ping_sent_at_ = now_;
    up_.push(std::nullopt, now_);
  }
  std::optional<Duration> take_rtt() override { return std::exchange(round_trip_, std::nullopt); }

  void flush() override {
    do {
      while (now_ >= up_.due() && inner_->has_space()) forward(up_.pop());
      inner_->flush();
    } while (now_ >= up_.due() && inner_->has_space());
  }

  // Skips the delay of the queued messages, because the owner may destroy the link right after this call.
  void close() override {
    while (up_.due() != kNever && inner_->state() == State::kOpen) forward(up_.pop());
    inner_->close();
  }

  void handle_timeout(Time now) override {
    now_ = now;
    opens_at_ = std::min(opens_at_, now + connect_delay_);
    inner_->handle_timeout(now);
  }

  [[nodiscard]] Time next_deadline() const override {
    return std::min({down_.has_space() ? inner_->next_deadline() : kNever,
                     inner_->has_space() ? up_.due() : kNever,
                     is_opening() && opens_at_ != kNever ? opens_at_ : down_.due()});
  }

 private:
  [[nodiscard]] bool is_opening() const { return now_ < opens_at_; }
  void forward(const DelayQueue::Entry& entry) {
    entry.message ? inner_->send(*entry.message) : inner_->ping();
  }

  std::unique_ptr<Link> inner_;
  Duration connect_delay_;
  Time opens_at_ = kNever;
  DelayQueue up_;    // to the relay
  DelayQueue down_;  // from the relay
  Time now_;
  Time last_delivery_;
  std::optional<Bytes> current_;  // backs the view that receive() returned
  std::optional<Time> ping_sent_at_;
  std::optional<Duration> round_trip_;
};

}  // namespace

Network impair(Network network, const Impairment& impairment, uint64_t seed) {
  if (impairment.delay + impairment.jitter == Duration() && impairment.loss_per_million == 0) return network;
  network.open_udp = nullptr;
  network.dialer = [inner = std::move(network.dialer), impairment, seed](const Url& url) mutable {
    // A reconnecting client sets its timeout from the time that the connect took, so delay the connect too.
    const bool resumes = room::parse_request(url.target).resume.has_value();
    return std::make_unique<ImpairedLink>(inner(url), impairment, ++seed,
                                          (resumes ? 2 : 0) * (impairment.delay + impairment.jitter));
  };
  return network;
}

}  // namespace relan::link
