#include "link/native_link.h"

#include <netinet/tcp.h>

#include "link/connector.h"
#include "link/handshake.h"
#include "os/random.h"
#include "ws/decoder.h"

namespace relan::link {
namespace {

constexpr Duration kOpenTimeout = std::chrono::seconds(10);
constexpr Duration kCloseTimeout = std::chrono::seconds(1);
constexpr size_t kReadSize = 256 * kKiB;
constexpr size_t kWriteSize = 64 * kKiB;
// What the kernel has taken can no longer be overtaken or shed, so it gets little at a time.
constexpr int kMaxUnsent = 16 * kKiB;
// Pings are not answered while this much waits for a relay that is not reading.
constexpr size_t kMaxOutputForPong = 256 * kKiB;

class NativeLink final : public Link {
 public:
  NativeLink(os::EventLoop& loop, const Url& url, const NativeOptions& options)
      : loop_(loop),
        connector_(std::in_place, loop, url.host, url.port),
        watch_(loop, [this](uint32_t events) { on_ready(events); }),
        decoder_(ws::Decoder::Role::kClient, options.max_message) {
    output_.append(bytes_of(upgrade_request(url, key_)));
    if (url.secure) fail({Failure::Kind::kUnreachable, "this version does not speak wss://"});
  }

  [[nodiscard]] State state() const override { return state_; }
  [[nodiscard]] const std::optional<Failure>& failure() const override { return failure_; }

  std::optional<ByteView> receive() override {
    while (state_ != State::kClosed && (!input_.empty() || read())) {
      if (state_ == State::kConnecting) {
        read_response();
      } else if (const auto message = decoder_.next(input_)) {
        if (message->opcode == ws::Opcode::kBinary || message->opcode == ws::Opcode::kText) {
          return message->payload;
        }
        handle_control(*message);
      } else if (decoder_.error() != ws::CloseCode::kNone) {
        lose("it broke the WebSocket protocol");
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool has_room() const override {
    return state_ == State::kOpen && !blocked_ && output_.size() < kWriteSize;
  }

  void send(ByteView message) override { send_frame(ws::Opcode::kBinary, message); }

  void flush() override {
    if (!socket_ || blocked_ || output_.empty()) return;
    const ssize_t sent = ::send(socket_.get(), output_.view().data(), output_.size(), MSG_NOSIGNAL);
    // A failure is left for read() to find, after whatever the relay sent before it.
    if (sent > 0) output_.consume(static_cast<size_t>(sent));
    set_blocked(!output_.empty());
  }

  void close() override {
    if (state_ == State::kConnecting) shut();
    if (state_ != State::kOpen) return;
    send_frame(ws::Opcode::kClose, ws::close_payload(ws::CloseCode::kNormal).view());
    state_ = State::kClosing;
    unsent_at_last_look_ = SIZE_MAX;
    deadline_ = loop_.now() + kCloseTimeout;
  }

  void handle_timeout(Time now) override {
    if (connector_) poll_connector(now);
    if (now < deadline_) return;
    if (state_ == State::kConnecting) {
      fail({socket_ ? Failure::Kind::kNotARelay : Failure::Kind::kUnreachable,
            "it did not answer within 10 s"});
      return;
    }
    // The game's last bytes may still be crossing a slow link. Wait for as long as they move.
    const size_t unsent = output_.size() + os::unacknowledged(socket_.get());
    deadline_ = now + kCloseTimeout;
    if (unsent >= std::exchange(unsent_at_last_look_, unsent)) shut();
  }

  [[nodiscard]] Time next_deadline() const override {
    if (!connector_) return deadline_;
    return connector_->error().empty() ? std::min(deadline_, connector_->next_deadline()) : Time();
  }

 private:
  void poll_connector(Time now) {
    connector_->handle_timeout(now);
    if (!connector_->error().empty()) return fail({Failure::Kind::kUnreachable, connector_->error()});
    socket_ = connector_->take_socket();
    if (!socket_) return;
    connector_.reset();
    os::set_option(socket_.get(), IPPROTO_TCP, TCP_NODELAY, 1);
    os::set_option(socket_.get(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, kMaxUnsent);
    set_blocked(false);
  }

  void on_ready(uint32_t events) {
    if ((events & ~uint32_t{EPOLLOUT}) != 0) readable_ = true;
    if ((events & EPOLLOUT) != 0) set_blocked(false);
  }

  void set_blocked(bool blocked) {
    blocked_ = blocked;
    watch_.set(socket_.get(), blocked ? EPOLLIN | EPOLLOUT : EPOLLIN);
  }

  // Reads once for each time that the loop found the socket readable.
  bool read() {
    if (!std::exchange(readable_, false)) return false;
    const ssize_t size = recv(socket_.get(), buffer_->data(), buffer_->size(), 0);
    if (size > 0) {
      input_ = {buffer_->data(), static_cast<size_t>(size)};
    } else if (size == 0 || !os::try_again(errno)) {
      lose(size == 0 ? "it closed the connection" : os::describe(errno));
    }
    return size > 0;
  }

  void read_response() {
    const size_t earlier = response_.size();
    response_.append(text_of(input_.first(std::min(input_.size(), kMaxResponseHead))));
    const auto parsed = parse_response(response_);
    if (const auto* failure = std::get_if<Failure>(&parsed)) return fail(*failure);
    const auto* head = std::get_if<ResponseHead>(&parsed);
    input_ = input_.subspan(head == nullptr ? input_.size() : head->size - earlier);
    if (head == nullptr) return;
    if (const auto failure = check_upgrade(*head, key_)) return fail(*failure);
    state_ = State::kOpen;
    deadline_ = kNever;
  }

  void handle_control(const ws::Message& message) {
    if (state_ == State::kOpen && message.opcode == ws::Opcode::kPing && output_.size() < kMaxOutputForPong) {
      send_frame(ws::Opcode::kPong, message.payload);
    }
    if (message.opcode != ws::Opcode::kClose) return;
    if (state_ == State::kOpen) send_frame(ws::Opcode::kClose, {});
    flush();
    switch (static_cast<ws::CloseCode>(Reader(message.payload).u16())) {
      case ws::CloseCode::kGoingAway: return lose("it shut down");
      case ws::CloseCode::kPolicy: return lose("it dropped us for falling too far behind");
      default: return lose("it closed the connection");
    }
  }

  void send_frame(ws::Opcode opcode, ByteView payload) {
    if (masks_used_ == masks_.size()) {
      masks_ = os::random_bytes<kMaskBytes>();
      masks_used_ = 0;
    }
    ws::Mask mask{};
    for (uint8_t& byte : mask) byte = masks_[masks_used_++];
    ws::append_frame(output_, opcode, payload, mask);
  }

  void lose(const std::string& detail) {
    if (state_ == State::kClosing) return shut();
    if (state_ == State::kOpen) return fail({Failure::Kind::kLost, detail});
    fail({Failure::Kind::kNotARelay,
          "it hung up without an answer, as a relay does when it has too many clients"});
  }

  void fail(Failure failure) {
    failure_ = std::move(failure);
    shut();
  }

  void shut() {
    state_ = State::kClosed;
    deadline_ = kNever;
    connector_.reset();
    watch_.stop();
    socket_.reset();
  }

  static constexpr size_t kMaskBytes = 256;
  using Buffer = std::array<uint8_t, kReadSize>;

  os::EventLoop& loop_;
  std::optional<Connector> connector_;
  os::Fd socket_;
  os::Watch watch_;
  State state_ = State::kConnecting;
  std::optional<Failure> failure_;
  Time deadline_ = os::clock_now() + kOpenTimeout;
  std::string key_ = make_key();
  std::string response_;

  std::unique_ptr<Buffer> buffer_ = std::make_unique_for_overwrite<Buffer>();
  MutableBytes input_;  // what is left of the last read
  ws::Decoder decoder_;
  bool readable_ = false;

  ByteQueue output_;
  bool blocked_ = false;
  size_t unsent_at_last_look_ = 0;
  std::array<uint8_t, kMaskBytes> masks_{};
  size_t masks_used_ = kMaskBytes;
};

}  // namespace

Dialer native_dialer(os::EventLoop& loop, NativeOptions options) {
  return [&loop, options](const Url& url) { return std::make_unique<NativeLink>(loop, url, options); };
}

}  // namespace relan::link
