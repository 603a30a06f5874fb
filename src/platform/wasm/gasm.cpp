#include "platform/wasm/gasm.h"

#include <relan/net.h>

#include "core/bytes/text.h"
#include "core/link/failed_link.h"
#include "core/room/protocol.h"

namespace relan::gasm {
namespace {

using Kind = link::Failure::Kind;

// Keeps abandoned links open. gasm:net always closes with a close frame, and the relay would then end our
// membership, which a new link is about to resume. A parked link is closed when it ends by itself,
// when a later link to the same room receives data, or when too many are parked.
class ParkedLinks {
 public:
  static constexpr size_t kMaxParked = 4;

  void park(int32_t connection, std::string room) {
    parked_.push_back({connection, std::move(room)});
    if (parked_.size() <= kMaxParked) return;
    relan_gasm_close(parked_.front().connection);
    parked_.erase(parked_.begin());
  }

  // Closes the links that have ended, and the links to `room` whose connection number is below `later`.
  void release(std::string_view room = {}, int32_t later = 0) {
    std::erase_if(parked_, [&](const Parked& one) {
      const bool done =
          (one.room == room && one.connection < later) || relan_gasm_state(one.connection) != RELAN_NET_OPEN;
      if (done) relan_gasm_close(one.connection);
      return done;
    });
  }

 private:
  struct Parked {
    int32_t connection;
    std::string room;
  };

  std::vector<Parked> parked_;
};

ParkedLinks& parked_links() {
  static auto* const instance = new ParkedLinks;
  return *instance;
}

class GasmLink final : public link::Link {
 public:
  // Kept small: once in the runner's send buffer, a message cannot be dropped or overtaken by an urgent one.
  static constexpr size_t kMaxBuffered = 64 * kKiB;

  GasmLink(int32_t connection, std::string room) : connection_(connection), room_(std::move(room)) {}

  ~GasmLink() override {
    if (state_ == State::kOpen && last_received_ != Time()) {
      parked_links().park(connection_, room_);
    } else {
      relan_gasm_close(connection_);
    }
  }

  [[nodiscard]] State state() const override { return state_; }
  [[nodiscard]] const std::optional<link::Failure>& failure() const override { return failure_; }
  [[nodiscard]] Time last_received() const override { return last_received_; }
  [[nodiscard]] bool has_space() const override {
    return state_ == State::kOpen && refused_.empty() && buffered_ < kMaxBuffered;
  }
  [[nodiscard]] Time next_deadline() const override { return kNever; }

  std::optional<ByteView> receive() override {
    while (state_ != State::kClosed) {
      const int32_t result = relan_gasm_recv(connection_, input_.data(), input_.size());
      if (result < 0) handle_end();
      if (result <= 0) break;
      const auto size = static_cast<size_t>(result);
      if (size > RELAN_NET_MAX_MESSAGE) {
        fail({Kind::kLost, "it sent a message of more than 16 MiB"});
      } else if (size > input_.size()) {
        input_.resize(size);
      } else {
        if (state_ == State::kConnecting) state_ = State::kOpen;
        last_received_ = now();
        // CHALLENGE comes before RESUME, when the relay may still have the membership on a parked link.
        if (input_[0] != static_cast<uint8_t>(room::Type::kChallenge) && !std::exchange(is_answered_, true))
          parked_links().release(room_, connection_);
        return ByteView(input_).first(size);
      }
    }
    return std::nullopt;
  }

  void send(ByteView message) override {
    buffered_ += message.size();
    if (relan_gasm_send(connection_, message.data(), message.size()) != 0)
      refused_.assign(message.begin(), message.end());
  }

  void flush() override {
    if (state_ == State::kClosed) return;
    if (!refused_.empty() && relan_gasm_send(connection_, refused_.data(), refused_.size()) == 0)
      refused_ = {};
    if (buffered_ >= kMaxBuffered)
      buffered_ = static_cast<size_t>(parse_decimal(query("buffered"), SIZE_MAX).value_or(0));
    if (state_ != State::kClosing || !refused_.empty()) return;
    relan_gasm_close(connection_);
    state_ = State::kClosed;
  }

  void close() override {
    if (state_ != State::kClosed) state_ = State::kClosing;
  }

  // There is no connect timeout here, since the runner may be waiting for the player's consent.
  void handle_timeout(Time /*now*/) override {
    if (state_ == State::kConnecting && relan_gasm_state(connection_) == RELAN_NET_OPEN)
      state_ = State::kOpen;
  }

 private:
  // Reads the launch parameter relan.<what>.<connection>, which only relan's JavaScript package supplies.
  [[nodiscard]] std::string query(std::string_view what) const {
    return read_param(std::string("relan.").append(what).append(".").append(std::to_string(connection_)));
  }

  void handle_end() {
    constexpr uint64_t kRefusedByPlayer = 1;
    const std::string ending = query("closed");
    std::string_view reason = ending;
    const uint64_t code = parse_decimal(take_until(reason, ' '), UINT16_MAX).value_or(0);
    if (relan_gasm_state(connection_) == RELAN_NET_CLOSED)
      return fail({Kind::kLost, link::describe_close(static_cast<uint16_t>(code)), true});
    if (code == kRefusedByPlayer) return fail({Kind::kNotAllowed});
    if (reason.empty())
      reason = state_ == State::kConnecting ? "the connection failed" : "the connection broke";
    fail({state_ == State::kConnecting ? Kind::kUnreachable : Kind::kLost, printable(reason)});
  }

  void fail(link::Failure failure) {
    failure_ = std::move(failure);
    state_ = State::kClosed;
  }

  int32_t connection_;
  std::string room_;
  State state_ = State::kConnecting;
  std::optional<link::Failure> failure_;
  Bytes input_ = Bytes(2 * kKiB);
  Bytes refused_;        // a message that the runner's send buffer rejected
  size_t buffered_ = 0;  // upper bound on the runner's unsent bytes
  Time last_received_;
  bool is_answered_ = false;  // the relay has sent a message other than CHALLENGE
};

}  // namespace

// Adds an hour, since a runner's clock may start at zero and a zero deadline means "immediately".
Time now() {
  return Time(std::chrono::hours(1) + Duration(static_cast<int64_t>(relan_gasm_time_ms() * 1000)));
}

std::string read_param(const std::string& name) {
  std::string value;
  value.resize(static_cast<size_t>(std::max(relan_gasm_param(name.data(), name.size(), value.data(), 0), 0)));
  if (!value.empty()) relan_gasm_param(name.data(), name.size(), value.data(), value.size());
  return value;
}

std::unique_ptr<link::Link> dial(const link::Url& url) {
  parked_links().release();
  link::Url bare = url;
  bare.fragment.clear();
  const std::string text = bare.to_string();
  const int32_t connection = relan_gasm_open(text.data(), text.size());
  if (connection > 0) return std::make_unique<GasmLink>(connection, text.substr(0, text.find('?')));
  return std::make_unique<link::FailedLink>(link::Failure{Kind::kNotAllowed});
}

}  // namespace relan::gasm
