#include "core/sim/link.h"

#include "core/bytes/reader.h"
#include "core/room/protocol.h"
#include "core/websocket/decoder.h"

namespace relan::sim {
namespace {

bool is_lost(ByteView message, Pipe& pipe) {
  return room::class_of(message) == room::Class::kDatagram && pipe.loses_datagram();
}

class SimLink final : public link::Link {
 public:
  SimLink(std::shared_ptr<Wire> wire, const Time& clock) : wire_(std::move(wire)), clock_(clock) {}
  ~SimLink() override { wire_->up.close(); }

  [[nodiscard]] State state() const override { return state_; }
  [[nodiscard]] const std::optional<link::Failure>& failure() const override { return failure_; }

  std::optional<ByteView> receive() override {
    while (state_ != State::kClosed && (!input_.empty() || read())) {
      const auto message = decoder_.next(input_);
      require(decoder_.error() == websocket::CloseCode::kNone);
      if (!message) continue;
      if (message->opcode == websocket::Opcode::kBinary && !is_lost(message->payload, wire_->down))
        return message->payload;
      if (message->opcode == websocket::Opcode::kPing) send_frame(websocket::Opcode::kPong, message->payload);
      if (message->opcode == websocket::Opcode::kClose) handle_close(message->payload);
    }
    return std::nullopt;
  }

  [[nodiscard]] Time last_received() const override { return last_received_; }

  [[nodiscard]] bool has_space() const override {
    return state_ == State::kOpen && !blocked_ && output_.size() < kWriteSize;
  }

  void send(ByteView message) override {
    if (!is_lost(message, wire_->up)) send_frame(websocket::Opcode::kBinary, message);
  }

  void flush() override {
    wire_->up.write(output_, clock_);
    blocked_ = !output_.empty();
  }

  void close() override {
    if (state_ == State::kConnecting) {
      set_closed(/*clean=*/true);
    } else if (state_ == State::kOpen) {
      send_frame(websocket::Opcode::kClose, {});
      state_ = State::kClosing;
    }
  }

  void handle_timeout(Time now) override {
    if (state_ == State::kConnecting && now >= connect_deadline_) set_closed(/*clean=*/false);
  }

  [[nodiscard]] Time next_deadline() const override {
    if (state_ == State::kClosed) return kNever;
    if (state_ == State::kConnecting) return std::min(connect_deadline_, wire_->down.next_deadline());
    return !output_.empty() && wire_->up.has_space() ? Time() : wire_->down.next_deadline();
  }

 private:
  static constexpr size_t kWriteSize = 64 * kKiB;  // as in the native link
  static constexpr size_t kMaxMessage = 2 * kMiB;  // more than the relay forwards

  bool read() {
    auto chunk = wire_->down.read(clock_);
    if (!chunk) {
      if (wire_->down.ended()) set_closed(/*clean=*/false);
      return false;
    }
    last_received_ = clock_;
    chunk_ = std::move(*chunk);
    input_ = chunk_;
    if (state_ == State::kConnecting) {
      state_ = State::kOpen;
      input_ = input_.subspan(1);  // the byte that stands for the HTTP response
    }
    return true;
  }

  void send_frame(websocket::Opcode opcode, ByteView payload) {
    if (state_ == State::kOpen)
      websocket::append_frame(output_, opcode, payload, websocket::Mask{1, 2, 3, 4});
  }

  void handle_close(ByteView payload) {
    if (state_ != State::kClosing)
      failure_ = {link::Failure::Kind::kLost, link::describe_close(Reader(payload).u16()), true};
    set_closed(/*clean=*/true);
  }

  void set_closed(bool clean) {
    using Kind = link::Failure::Kind;
    if (!clean)
      failure_ = {state_ == State::kConnecting ? Kind::kUnreachable : Kind::kLost, "the wire was cut"};
    state_ = State::kClosed;
    wire_->up.close();
  }

  std::shared_ptr<Wire> wire_;
  const Time& clock_;
  Time connect_deadline_ = clock_ + std::chrono::seconds(10);
  Time last_received_;
  State state_ = State::kConnecting;
  std::optional<link::Failure> failure_;
  Bytes chunk_;
  MutableBytes input_;  // the undecoded rest of chunk_
  websocket::Decoder decoder_{websocket::Decoder::Role::kClient, kMaxMessage};
  ByteQueue output_;
  bool blocked_ = false;
};

}  // namespace

std::unique_ptr<link::Link> make_link(std::shared_ptr<Wire> wire, const Time& clock) {
  return std::make_unique<SimLink>(std::move(wire), clock);
}

}  // namespace relan::sim
