#include "platform/link/native_link.h"

#include "core/bytes/text.h"
#include "core/websocket/decoder.h"
#include "platform/link/diagnosis.h"
#include "platform/link/handshake.h"
#include "platform/link/tcp_connector.h"
#include "platform/os/random.h"
#include "platform/tls/stream_socket.h"

namespace relan::link {
namespace {

constexpr Duration kOpenTimeout = std::chrono::seconds(10);
constexpr Duration kCloseTimeout = std::chrono::seconds(1);
constexpr size_t kMaskBytes = 256;
// Pings get no pong while this much output is queued, so a relay that never reads cannot grow the queue.
constexpr size_t kMaxOutputForPong = 256 * kKiB;

// Options and DNS cache shared by the links of one Dialer.
struct DialerState {
  // Resolvers recover slowly from an outage, so only one in this many reconnects repeats the DNS lookup.
  static constexpr size_t kReconnectsPerLookup = 8;

  NativeOptions options;
  std::string last_authority;                     // host and port of the last link that opened
  std::vector<os::SocketAddress> last_addresses;  // the address that connected comes first
  size_t reconnects = 0;
};

class NativeLink final : public Link {
 public:
  NativeLink(os::EventLoop& loop, Url url, std::shared_ptr<DialerState> dialer)
      : loop_(loop),
        url_(std::move(url)),
        dialer_(std::move(dialer)),
        watch_(loop, [this](uint32_t events) { on_ready(events); }),
        decoder_(websocket::Decoder::Role::kClient, dialer_->options.max_message) {
    const auto& proxy = dialer_->options.proxy;
    if (url_.authority() == dialer_->last_authority &&
        ++dialer_->reconnects % DialerState::kReconnectsPerLookup != 0) {
      connector_.emplace(loop, dialer_->last_addresses);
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
        if (message->opcode == Opcode::kBinary || message->opcode == Opcode::kText) return message->payload;
        handle_control(*message);
      } else if (decoder_.error() != websocket::CloseCode::kNone) {
        fail({Kind::kLost, "it broke the WebSocket protocol"});
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Time last_received() const override { return last_received_; }

  [[nodiscard]] bool has_space() const override {
    return state_ == State::kOpen && !blocked_ && output_.size() < write_size_;
  }

  void send(ByteView message) override { send_frame(Opcode::kBinary, message); }

  void flush() override {
    write_size_ = socket_.write_size(loop_.now());
    if (socket_ && !blocked_) set_blocked(!socket_.send(output_));
    // TLS encrypts new output only once its earlier records are sent, which can take a second call.
    if (socket_ && !blocked_ && !output_.empty()) set_blocked(!socket_.send(output_));
  }

  void ping() override {
    if (state_ != State::kOpen || ping_sent_at_) return;
    ping_sent_at_ = os::clock_now();
    send_frame(Opcode::kPing, {});
  }

  std::optional<Duration> take_rtt() override { return std::exchange(round_trip_, std::nullopt); }

  [[nodiscard]] std::vector<IpEndpoint> relay_addresses() const override {
    std::vector<IpEndpoint> endpoints;
    if (!dialer_->options.proxy)
      std::ranges::transform(addresses_, std::back_inserter(endpoints), &os::SocketAddress::endpoint);
    return endpoints;
  }

  void close() override {
    if (state_ == State::kConnecting) disconnect();
    if (state_ != State::kOpen) return;
    send_frame(Opcode::kClose, websocket::close_payload(websocket::CloseCode::kNormal).view());
    state_ = State::kClosing;
    previous_unsent_ = SIZE_MAX;
    deadline_ = loop_.now() + kCloseTimeout;
  }

  void handle_timeout(Time now) override {
    if (connector_) poll_connector(now);
    if (now < deadline_) return;
    if (state_ == State::kConnecting) {
      const char* const silence = "it did not answer within 10 s";
      return connector_ ? fail_to_connect(silence) : fail({Kind::kNotARelay, silence});
    }
    // The game's last bytes may still be crossing a slow network, so extend the timeout while they drain.
    const size_t unsent = output_.size() + socket_.unsent() + os::unacknowledged(socket_.fd());
    deadline_ = now + kCloseTimeout;
    if (unsent >= std::exchange(previous_unsent_, unsent))
      fail({Kind::kLost, "it did not answer our goodbye"});
  }

  [[nodiscard]] Time next_deadline() const override {
    if (!connector_) return deadline_;
    return connector_->error().empty() ? std::min(deadline_, connector_->next_deadline()) : Time();
  }

 private:
  using Kind = Failure::Kind;
  using Opcode = websocket::Opcode;
  using ReadBuffer = std::array<uint8_t, 256 * kKiB>;

  void poll_connector(Time now) {
    connector_->handle_timeout(now);
    if (!connector_->error().empty()) return fail_to_connect(connector_->error());
    socket_ = StreamSocket(connector_->take_socket());
    if (!socket_) return;
    addresses_ = connector_->addresses();
    std::ranges::partition(addresses_, [peer = os::SocketAddress::peer_of(socket_.fd()).bytes()](
                                           const auto& address) { return address.bytes() == peer; });
    connector_.reset();
    os::set_low_latency(socket_.fd(), StreamSocket::kMaxUnsent);
    set_blocked(false);
    if (!awaiting_proxy_) return begin_upgrade();
    output_.append(bytes_of(connect_request(dialer_->options.proxy.value(), url_)));
  }

  void fail_to_connect(const std::string& detail) {
    fail({.kind = Kind::kUnreachable,
          .detail = detail,
          .advice = private_address_advice(connector_.value().addresses())});
  }

  void begin_upgrade() {
    if (url_.secure) socket_.start_tls(std::make_unique<TlsSession>(dialer_->options.tls.value(), url_.host));
    output_.append(bytes_of(upgrade_request(url_, key_)));
  }

  void on_ready(uint32_t events) {
    // If the socket was already readable, the caller has skipped a read, so stop watching for input.
    if ((events & ~uint32_t{POLLOUT}) != 0) input_paused_ = std::exchange(readable_, true);
    set_blocked(blocked_ && (events & POLLOUT) == 0);
  }

  // Records whether the send buffer is full, and updates the watch. Input is not watched while the caller is
  // not reading (backpressure), or the loop would spin.
  void set_blocked(bool blocked) {
    blocked_ = blocked;
    const uint32_t events = (input_paused_ ? 0U : POLLIN) | (blocked ? POLLOUT : 0U);
    if (events == 0) return watch_.stop();
    watch_.set(socket_.fd(), events);
  }

  // Reads at most once per readiness event. Returns whether there is new input or an end of stream to handle.
  bool read() {
    if (end_error_) handle_end();
    if (state_ == State::kClosed || !std::exchange(readable_, false)) return false;
    if (std::exchange(input_paused_, false)) set_blocked(blocked_);
    if (uint8_t first = 0;
        socket_.tls() != nullptr && !first_tls_byte_ && os::receive(socket_.fd(), {&first, 1}, MSG_PEEK) == 1)
      first_tls_byte_ = static_cast<char>(first);
    const StreamSocket::Input input = socket_.receive(*buffer_);
    input_ = input.bytes;
    if (input.wire_size > 0) last_received_ = loop_.now();
    if (input.ended) end_error_ = input.error;
    return !input_.empty() || input.ended;
  }

  void handle_end() {
    const TlsSession* tls = socket_.tls();
    if (tls != nullptr && tls->state() == TlsSession::State::kUntrusted)
      return fail({Kind::kUntrusted, tls->error()});
    const bool was_open = state_ != State::kConnecting;
    if (socket_.tls_failed()) {
      if (was_open) return fail({Kind::kLost, "TLS failed (" + tls->error() + ")"});
      if (is_letter(first_tls_byte_.value_or(0))) return fail(diagnose_plain_port());
      return fail({Kind::kNotARelay, "TLS failed (" + tls->error() + ")"});
    }
    if (was_open && end_error_ == 0) return fail({Kind::kLost, "it closed the connection"});
    if (was_open) return fail({Kind::kLost, os::describe(end_error_.value())});
    fail(diagnose_hang_up(url_));
  }

  void read_response() {
    const size_t earlier = response_.size();
    response_.append(text_of(input_.first(std::min(input_.size(), kMaxResponseHead))));
    const auto parsed = parse_response(response_);
    if (const auto* failure = std::get_if<Failure>(&parsed)) return fail(*failure);
    const auto* head = std::get_if<ResponseHead>(&parsed);
    input_ = input_.subspan(head == nullptr ? input_.size() : head->size - earlier);
    if (head == nullptr) return;
    if (awaiting_proxy_) return enter_tunnel(head->status);
    if (const auto failure = check_upgrade(*head, key_, url_)) return fail(*failure);
    state_ = State::kOpen;
    deadline_ = kNever;
    dialer_->last_authority = url_.authority();
    dialer_->last_addresses = addresses_;
  }

  void enter_tunnel(int status) {
    if (status == 407) return fail({Kind::kUnreachable, "it wants another user name or password"});
    if (status / 100 != 2) return fail({Kind::kUnreachable, "it answered HTTP " + std::to_string(status)});
    // Plaintext that precedes the TLS handshake must not be mistaken for the relay's data.
    if (!input_.empty()) return fail({Kind::kUnreachable, "it sent more than an answer"});
    awaiting_proxy_ = false;
    response_.clear();
    begin_upgrade();
  }

  void handle_control(const websocket::DecodedMessage& message) {
    if (state_ == State::kOpen && message.opcode == Opcode::kPing && output_.size() < kMaxOutputForPong)
      send_frame(Opcode::kPong, message.payload);
    if (message.opcode == Opcode::kPong && ping_sent_at_)
      round_trip_ = os::clock_now() - *std::exchange(ping_sent_at_, std::nullopt);
    if (message.opcode != Opcode::kClose) return;
    if (state_ == State::kClosing) return disconnect();
    send_frame(Opcode::kClose, {});
    flush();
    fail({Kind::kLost, describe_close(Reader(message.payload).u16()), /*by_close_frame=*/true});
  }

  void send_frame(Opcode opcode, ByteView payload) {
    if (masks_used_ % kMaskBytes == 0) masks_ = os::random_bytes<kMaskBytes>();
    websocket::Mask mask{};
    for (uint8_t& byte : mask) byte = masks_[masks_used_++ % kMaskBytes];
    websocket::append_frame(output_, opcode, payload, mask);
  }

  void fail(Failure failure) {
    if (awaiting_proxy_) {
      failure = {.kind = Kind::kUnreachable,
                 .detail = "the proxy of HTTPS_PROXY failed: " + failure.detail,
                 .advice =
                     "Check HTTPS_PROXY=http://USER:PASSWORD@HOST:PORT and the relay's address, or add the "
                     "relay to NO_PROXY."};
    }
    failure_ = std::move(failure);
    disconnect();
  }

  void disconnect() {
    state_ = State::kClosed;
    deadline_ = kNever;
    connector_.reset();
    watch_.stop();
    socket_ = {};
  }

  os::EventLoop& loop_;
  Url url_;
  std::shared_ptr<DialerState> dialer_;
  std::optional<TcpConnector> connector_;
  std::vector<os::SocketAddress> addresses_;
  bool awaiting_proxy_ = dialer_->options.proxy.has_value();  // until the response to CONNECT
  StreamSocket socket_;
  os::Watch watch_;
  State state_ = State::kConnecting;
  std::optional<Failure> failure_;
  Time deadline_ = os::clock_now() + kOpenTimeout;
  std::string key_ = make_websocket_key();
  std::string response_;                // the HTTP response head received so far
  std::optional<char> first_tls_byte_;  // of the answer to our ClientHello; a letter is never TLS

  std::unique_ptr<ReadBuffer> buffer_ = std::make_unique_for_overwrite<ReadBuffer>();
  MutableBytes input_;  // unparsed rest of the last read
  websocket::Decoder decoder_;
  bool readable_ = false;
  bool input_paused_ = false;     // the socket stayed unread across two waits
  std::optional<int> end_error_;  // errno, or zero for end of stream; handled after input_
  Time last_received_;
  std::optional<Time> ping_sent_at_;
  std::optional<Duration> round_trip_;

  ByteQueue output_;
  size_t write_size_ = socket_.write_size({});
  bool blocked_ = false;                     // the socket's send buffer is full
  size_t previous_unsent_ = 0;               // while closing: the unsent bytes at the last timeout
  std::array<uint8_t, kMaskBytes> masks_{};  // random bytes for frame masks, fetched in batches
  size_t masks_used_ = 0;
};

}  // namespace

Dialer native_dialer(os::EventLoop& loop, NativeOptions options) {
  return [&loop, dialer = std::make_shared<DialerState>(DialerState{std::move(options)})](const Url& url) {
    if (url.secure && !dialer->options.tls) dialer->options.tls = TlsContext::for_client(std::nullopt);
    return std::make_unique<NativeLink>(loop, url, dialer);
  };
}

}  // namespace relan::link
