#include "platform/link/native_link.h"

#include "core/websocket/decoder.h"
#include "platform/link/connector.h"
#include "platform/link/handshake.h"
#include "platform/os/random.h"
#include "platform/tls/stream_socket.h"

namespace relan::link {
namespace {

constexpr Duration kOpenTimeout = std::chrono::seconds(10);
constexpr Duration kCloseTimeout = std::chrono::seconds(1);
constexpr size_t kReadSize = 256 * kKiB;
// Pings are not answered while this much waits for a relay that is not reading.
constexpr size_t kMaxOutputForPong = 256 * kKiB;

// What the links of one dialer share.
struct Route {
  // A resolver is slow to recover from an outage, so of this many dials to a place only one asks it.
  static constexpr size_t kDialsPerLookup = 8;

  NativeOptions options;
  std::string last_place;                         // of the last link that opened
  std::vector<os::SocketAddress> last_addresses;  // the one that answered comes first
  size_t dials = 0;
};

class NativeLink final : public Link {
 public:
  NativeLink(os::EventLoop& loop, Url url, std::shared_ptr<Route> route)
      : loop_(loop),
        url_(std::move(url)),
        route_(std::move(route)),
        watch_(loop, [this](uint32_t events) { on_ready(events); }),
        decoder_(websocket::Decoder::Role::kClient, route_->options.max_message) {
    const auto& proxy = route_->options.proxy;
    tunnelling_ = proxy.has_value();
    if (url_.authority() == route_->last_place && ++route_->dials % Route::kDialsPerLookup != 0) {
      connector_.emplace(loop, route_->last_addresses);
    } else {
      connector_.emplace(loop, proxy ? proxy->host : url_.host, proxy ? proxy->port : url_.port);
    }
  }

  [[nodiscard]] State state() const override { return state_; }
  [[nodiscard]] const std::optional<Failure>& failure() const override { return failure_; }

  std::optional<ByteView> receive() override {
    while (state_ != State::kClosed && (!input_.empty() || read())) {
      if (input_.empty()) continue;
      if (state_ == State::kConnecting) {
        read_response();
      } else if (const auto message = decoder_.next(input_)) {
        if (message->opcode == websocket::Opcode::kBinary || message->opcode == websocket::Opcode::kText) {
          return message->payload;
        }
        handle_control(*message);
      } else if (decoder_.error() != websocket::CloseCode::kNone) {
        fail({Kind::kLost, "it broke the WebSocket protocol"});
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Time last_heard() const override { return last_heard_; }

  [[nodiscard]] bool has_room() const override {
    return state_ == State::kOpen && !blocked_ && output_.size() < write_size_;
  }

  void send(ByteView message) override { send_frame(websocket::Opcode::kBinary, message); }

  void flush() override {
    write_size_ = transport_.write_size(loop_.now());
    if (transport_ && !blocked_) set_blocked(!transport_.send(output_));
    // TLS takes nothing new until its last records have gone.
    if (transport_ && !blocked_ && !output_.empty()) set_blocked(!transport_.send(output_));
  }

  void ping() override {
    if (state_ != State::kOpen || pinged_) return;
    pinged_ = os::clock_now();
    send_frame(websocket::Opcode::kPing, {});
  }

  std::optional<Duration> take_round_trip() override { return std::exchange(round_trip_, std::nullopt); }

  void close() override {
    if (state_ == State::kConnecting) shut();
    if (state_ != State::kOpen) return;
    send_frame(websocket::Opcode::kClose, websocket::close_payload(websocket::CloseCode::kNormal).view());
    state_ = State::kClosing;
    unsent_at_last_look_ = SIZE_MAX;
    deadline_ = loop_.now() + kCloseTimeout;
  }

  void handle_timeout(Time now) override {
    if (connector_) poll_connector(now);
    if (now < deadline_) return;
    if (state_ == State::kConnecting) {
      return fail({transport_ ? Kind::kNotARelay : Kind::kUnreachable, "it did not answer within 10 s"});
    }
    // The game's last bytes may still be crossing a slow link. Wait for as long as they move.
    const size_t unsent = output_.size() + transport_.unsent() + os::unacknowledged(transport_.fd());
    deadline_ = now + kCloseTimeout;
    if (unsent >= std::exchange(unsent_at_last_look_, unsent))
      fail({Kind::kLost, "it did not answer our goodbye"});
  }

  [[nodiscard]] Time next_deadline() const override {
    if (!connector_) return deadline_;
    return connector_->error().empty() ? std::min(deadline_, connector_->next_deadline()) : Time();
  }

 private:
  using Kind = Failure::Kind;

  void poll_connector(Time now) {
    connector_->handle_timeout(now);
    if (!connector_->error().empty()) return fail({Kind::kUnreachable, connector_->error()});
    transport_ = StreamSocket(connector_->take_socket());
    if (!transport_) return;
    addresses_ = connector_->addresses();
    std::ranges::partition(addresses_, [peer = os::SocketAddress::peer_of(transport_.fd()).bytes()](
                                           const auto& address) { return address.bytes() == peer; });
    connector_.reset();
    os::make_prompt(transport_.fd(), StreamSocket::kMaxUnsent);
    set_blocked(false);
    if (!tunnelling_) return begin_upgrade();
    output_.append(bytes_of(connect_request(route_->options.proxy.value(), url_)));
  }

  void begin_upgrade() {
    if (url_.secure)
      transport_.start_tls(std::make_unique<TlsSession>(route_->options.tls.value(), url_.host));
    output_.append(bytes_of(upgrade_request(url_, key_)));
  }

  void on_ready(uint32_t events) {
    if ((events & ~uint32_t{POLLOUT}) != 0) ignored_ = std::exchange(readable_, true);
    set_blocked(blocked_ && (events & POLLOUT) == 0);
  }

  // An owner whose queue is full does not read, and must not be woken for that again and again.
  void set_blocked(bool blocked) {
    blocked_ = blocked;
    const uint32_t events = (ignored_ ? 0U : POLLIN) | (blocked ? POLLOUT : 0U);
    if (events == 0) return watch_.stop();
    watch_.set(transport_.fd(), events);
  }

  // Reads once for each time that the loop found the socket readable.
  bool read() {
    if (ending_) handle_end();
    if (state_ == State::kClosed || !std::exchange(readable_, false)) return false;
    if (std::exchange(ignored_, false)) set_blocked(blocked_);
    const StreamSocket::Input input = transport_.receive(*buffer_);
    input_ = input.bytes;
    if (input.on_wire > 0) last_heard_ = loop_.now();
    if (input.ended) ending_ = input.error;
    return !input_.empty() || input.ended;
  }

  void handle_end() {
    const TlsSession* tls = transport_.tls();
    if (tls != nullptr && tls->state() == TlsSession::State::kUntrusted)
      return fail({Kind::kUntrusted, tls->error()});
    if (transport_.tls_failed()) {
      if (state_ != State::kConnecting) return fail({Kind::kLost, "TLS failed (" + tls->error() + ")"});
      return fail({Kind::kNotARelay, "TLS failed (" + tls->error() + "), as it does with a ws:// relay"});
    }
    if (state_ != State::kConnecting) {
      return fail({Kind::kLost, ending_ == 0 ? "it closed the connection" : os::describe(ending_.value())});
    }
    fail({Kind::kNotARelay, "it hung up without an answer, as a relay does when it has too many clients"});
  }

  void read_response() {
    const size_t earlier = response_.size();
    response_.append(text_of(input_.first(std::min(input_.size(), kMaxResponseHead))));
    const auto parsed = parse_response(response_);
    if (const auto* failure = std::get_if<Failure>(&parsed)) return fail(*failure);
    const auto* head = std::get_if<ResponseHead>(&parsed);
    input_ = input_.subspan(head == nullptr ? input_.size() : head->size - earlier);
    if (head == nullptr) return;
    if (tunnelling_) return enter_tunnel(head->status);
    if (const auto failure = check_upgrade(*head, key_)) return fail(*failure);
    state_ = State::kOpen;
    deadline_ = kNever;
    route_->last_place = url_.authority();
    route_->last_addresses = addresses_;
  }

  void enter_tunnel(int status) {
    if (status == 407) return fail({Kind::kUnreachable, "it wants another user name or password"});
    if (status / 100 != 2) return fail({Kind::kUnreachable, "it answered HTTP " + std::to_string(status)});
    // Bytes that come before TLS has begun must not pass for the relay's.
    if (!input_.empty()) return fail({Kind::kUnreachable, "it sent more than an answer"});
    tunnelling_ = false;
    response_.clear();
    begin_upgrade();
  }

  void handle_control(const websocket::Message& message) {
    if (state_ == State::kOpen && message.opcode == websocket::Opcode::kPing &&
        output_.size() < kMaxOutputForPong) {
      send_frame(websocket::Opcode::kPong, message.payload);
    }
    if (message.opcode == websocket::Opcode::kPong && pinged_)
      round_trip_ = os::clock_now() - *std::exchange(pinged_, std::nullopt);
    if (message.opcode != websocket::Opcode::kClose) return;
    if (state_ == State::kClosing) return shut();
    send_frame(websocket::Opcode::kClose, {});
    flush();
    fail({Kind::kLost, describe_close(Reader(message.payload).u16()), true});
  }

  void send_frame(websocket::Opcode opcode, ByteView payload) {
    if (masks_used_ == masks_.size()) {
      masks_ = os::random_bytes<kMaskBytes>();
      masks_used_ = 0;
    }
    websocket::Mask mask{};
    for (uint8_t& byte : mask) byte = masks_[masks_used_++];
    websocket::append_frame(output_, opcode, payload, mask);
  }

  void fail(Failure failure) {
    if (tunnelling_) failure = {Kind::kUnreachable, "the proxy of HTTPS_PROXY failed: " + failure.detail};
    failure_ = std::move(failure);
    shut();
  }

  void shut() {
    state_ = State::kClosed;
    deadline_ = kNever;
    connector_.reset();
    watch_.stop();
    transport_ = {};
  }

  static constexpr size_t kMaskBytes = 256;
  using Buffer = std::array<uint8_t, kReadSize>;

  os::EventLoop& loop_;
  Url url_;
  std::shared_ptr<Route> route_;
  std::optional<Connector> connector_;
  std::vector<os::SocketAddress> addresses_;
  bool tunnelling_ = false;  // the proxy has yet to answer
  StreamSocket transport_;
  os::Watch watch_;
  State state_ = State::kConnecting;
  std::optional<Failure> failure_;
  Time deadline_ = os::clock_now() + kOpenTimeout;
  std::string key_ = make_key();
  std::string response_;

  std::unique_ptr<Buffer> buffer_ = std::make_unique_for_overwrite<Buffer>();
  MutableBytes input_;  // what is left of the last read
  websocket::Decoder decoder_;
  bool readable_ = false;
  bool ignored_ = false;       // it has been readable for two waits
  std::optional<int> ending_;  // an errno or zero, to act on after the input
  Time last_heard_;
  std::optional<Time> pinged_;
  std::optional<Duration> round_trip_;

  ByteQueue output_;
  size_t write_size_ = transport_.write_size({});
  bool blocked_ = false;
  size_t unsent_at_last_look_ = 0;
  std::array<uint8_t, kMaskBytes> masks_{};
  size_t masks_used_ = kMaskBytes;
};

}  // namespace

Dialer native_dialer(os::EventLoop& loop, NativeOptions options) {
  return [&loop, route = std::make_shared<Route>(Route{std::move(options)})](const Url& url) {
    if (url.secure && !route->options.tls) route->options.tls = TlsContext::for_client(std::nullopt);
    return std::make_unique<NativeLink>(loop, url, route);
  };
}

}  // namespace relan::link
