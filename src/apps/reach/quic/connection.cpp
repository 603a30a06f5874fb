#include "apps/reach/quic/connection.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <map>
#include <utility>

#include "apps/reach/quic/null_crypto.h"
#include "apps/reach/quic/send_buffer.h"
#include "core/bytes/byte_queue.h"
#include "core/room/bulk_window.h"

namespace relan::quic {
namespace {

// A stream buffers this much time of unsent data at the sending rate, within these sizes.
constexpr ngtcp2_duration kUnsentTime = 8 * NGTCP2_MILLISECONDS;
constexpr size_t kMinUnsent = 16 * kKiB;
constexpr size_t kMaxUnsent = 256 * kKiB;
// The pacer makes up for a timer that is this late. The timer of Windows ticks every 15.6 ms.
constexpr ngtcp2_duration kPacingCredit = 16 * NGTCP2_MILLISECONDS;
// ngtcp2 doubles its probe timeout without limit. After two timeouts, we also probe at this interval.
constexpr ngtcp2_duration kOutageProbeInterval = 200 * NGTCP2_MILLISECONDS;
// The queue that data may cause while datagrams share the path. A growing window overshoots for one round.
constexpr Duration kSharedQueue = std::chrono::milliseconds(10);
// The connection fails when ngtcp2 holds more memory, as a peer could make it do with tiny fragments.
constexpr size_t kMaxLibraryMemory = 2 * kConnectionWindow;

// Allocates for ngtcp2, and keeps the total in `*total`. Each block starts with its size.
void* counted_realloc(void* memory, size_t size, void* total) {
  constexpr size_t kHeader = alignof(std::max_align_t);
  uint8_t* block = memory == nullptr ? nullptr : static_cast<uint8_t*>(memory) - kHeader;
  size_t old_size = 0;
  if (block != nullptr) std::memcpy(&old_size, block, sizeof old_size);
  *static_cast<size_t*>(total) += size - old_size;
  if (size == 0) {
    std::free(block);
    return nullptr;
  }
  auto* resized = static_cast<uint8_t*>(std::realloc(block, kHeader + size));
  require(resized != nullptr);
  std::memcpy(resized, &size, sizeof size);
  return resized + kHeader;
}

ngtcp2_mem counting_allocator(size_t& sum) {
  return {&sum, [](size_t size, void* total) { return counted_realloc(nullptr, size, total); },
          [](void* memory, void* total) { counted_realloc(memory, 0, total); },
          [](size_t count, size_t size, void* total) {
            void* memory = counted_realloc(nullptr, count * size, total);
            return memory == nullptr ? memory : std::memset(memory, 0, count * size);
          },
          counted_realloc};
}

}  // namespace

struct Stream {
  SendBuffer out;
  ByteQueue in;
  bool visible = false;     // open() has returned the id, or accept() has or will
  bool peer_knows = false;  // the peer has sent or acknowledged something on the stream
  bool finished = false;    // the caller has called finish()
  bool out_ended = false;   // ngtcp2 takes no more data: after our FIN or reset, or the peer's STOP_SENDING
  bool in_ended = false;    // after the peer's FIN or reset
  bool released = false;    // the caller has called close()
  bool closed = false;      // ngtcp2 has forgotten the stream

  [[nodiscard]] bool wants_reset() const { return released && !finished && !out_ended; }
  [[nodiscard]] bool wants_send() const {
    return !out_ended && !wants_reset() && (finished || out.unsent() > 0);
  }
};

class Connection::State : NonCopyable {
 public:
  State(Role role, crypto::RandomBytes random, Time now);
  ~State() { ngtcp2_conn_del(conn_); }

 private:
  friend Connection;

  static State& of(void* user) { return *static_cast<State*>(user); }
  static ngtcp2_callbacks callbacks();

  Stream& held(StreamId id) {
    const auto found = streams_.find(id);
    require(found != streams_.end() && !found->second.released);
    return found->second;
  }

  [[nodiscard]] ngtcp2_conn_stat stat() const {
    ngtcp2_conn_stat result;
    ngtcp2_conn_get_conn_stat(conn_, &result);
    return result;
  }

  void set_time(Time now) {
    if (now > epoch_)
      now_ = std::max(now_, static_cast<uint64_t>((now - epoch_).count()) * NGTCP2_MICROSECONDS);
  }

  void check(bool ok) { failed_ = failed_ || !ok || library_memory_ > kMaxLibraryMemory; }

  void on_data(StreamId id, ByteView bytes, bool last);
  void release(StreamId id, Stream& stream);
  void forget_closed_streams();
  bool send_resets();
  size_t write_packet(bool may_send_data);
  std::optional<ngtcp2_ssize> write_stream(StreamId id, Stream& stream);
  void pace(size_t size);
  void update_window(Time now);
  bool outage_probe_is_due();
  [[nodiscard]] double sending_rate() const;
  [[nodiscard]] size_t unsent_limit() const;

  crypto::RandomBytes random_;
  Time epoch_;  // before the start, because ngtcp2 takes the timestamp 0 for "none"
  ngtcp2_tstamp now_ = 0;
  size_t library_memory_ = 0;
  ngtcp2_mem allocator_ = counting_allocator(library_memory_);
  ngtcp2_path_storage path_{};
  ngtcp2_conn* conn_ = nullptr;
  bool failed_ = false;
  bool established_ = false;  // ngtcp2 has had a turn to write since the handshake completed

  std::map<StreamId, Stream> streams_;  // at most kMaxStreams, including those that are still closing
  std::deque<StreamId> unaccepted_;
  StreamId last_served_ = -1;
  bool writer_has_more_ = false;  // a write() has filled most of the space
  bool poll_again_ = false;
  // Gets the RTT of packets. The RTT of a stream would count each retransmission as queueing.
  room::BulkWindow window_{kSharedQueue};
  uint64_t counted_in_flight_ = 0;  // by window_

  std::array<uint8_t, kMaxPacket + kTagSize> packet_{};
  ngtcp2_tstamp paced_until_ = 0;
  Bytes last_probe_;
  ngtcp2_tstamp repeat_probe_at_ = UINT64_MAX;
};

Connection::State::State(Role role, crypto::RandomBytes random, Time now)
    : random_(std::move(random)), epoch_(now - std::chrono::hours(1)) {
  set_time(now);
  ngtcp2_settings settings;
  ngtcp2_settings_default(&settings);
  settings.initial_ts = now_;
  settings.initial_rtt = 100 * NGTCP2_MILLISECONDS;
  // At 1% and 2% random loss, BBR is about as fast as BBR2, but keeps a round trip of data queued.
  settings.cc_algo = NGTCP2_CC_ALGO_BBR2;
  settings.max_tx_udp_payload_size = packet_.size();
  settings.no_tx_udp_payload_size_shaping = 1;
  settings.no_pmtud = 1;
  settings.handshake_timeout = UINT64_MAX;
  settings.rand_ctx.native_handle = this;

  ngtcp2_sockaddr_in address{};
  address.sin_family = AF_INET;
  const auto* generic = reinterpret_cast<const ngtcp2_sockaddr*>(&address);
  ngtcp2_path_storage_init(&path_, generic, sizeof address, generic, sizeof address, nullptr);

  const ngtcp2_cid no_id{};
  const ngtcp2_callbacks functions = callbacks();
  const ngtcp2_transport_params params = transport_params(role == Role::kServer);
  const auto create =
      role == Role::kServer ? ngtcp2_conn_server_new_versioned : ngtcp2_conn_client_new_versioned;
  require(create(&conn_, &no_id, &no_id, &path_.path, NGTCP2_PROTO_VER_V1, NGTCP2_CALLBACKS_VERSION,
                 &functions, NGTCP2_SETTINGS_VERSION, &settings, NGTCP2_TRANSPORT_PARAMS_VERSION, &params,
                 &allocator_, this) == 0);
  poll_again_ = role == Role::kClient;
}

ngtcp2_callbacks Connection::State::callbacks() {
  ngtcp2_callbacks result = null_crypto_callbacks();
  result.rand = [](uint8_t* out, size_t size, const ngtcp2_rand_ctx* context) {
    of(context->native_handle).random_({out, size});
  };
  // ngtcp2 aborts if a client goes on after a HANDSHAKE_DONE that came before its own last handshake message.
  result.handshake_confirmed = [](ngtcp2_conn* conn, void* user) {
    return of(user).established_ || ngtcp2_conn_is_server(conn) != 0 ? 0 : NGTCP2_ERR_CALLBACK_FAILURE;
  };
  result.stream_open = [](ngtcp2_conn*, StreamId id, void* user) {
    of(user).streams_[id].peer_knows = true;
    return 0;
  };
  result.recv_stream_data = [](ngtcp2_conn*, uint32_t flags, StreamId id, uint64_t, const uint8_t* data,
                               size_t size, void* user, void*) {
    of(user).on_data(id, {data, size}, (flags & NGTCP2_STREAM_DATA_FLAG_FIN) != 0);
    return 0;
  };
  result.acked_stream_data_offset = [](ngtcp2_conn*, StreamId id, uint64_t, uint64_t size, void* user,
                                       void*) {
    Stream& stream = of(user).streams_[id];
    stream.out.mark_acknowledged(static_cast<size_t>(size));
    stream.peer_knows = true;
    return 0;
  };
  result.stream_reset = [](ngtcp2_conn*, StreamId id, uint64_t, uint64_t, void* user, void*) {
    const auto found = of(user).streams_.find(id);
    if (found == of(user).streams_.end()) return 0;
    Stream& stream = found->second;
    stream.in_ended = stream.peer_knows = true;
    if (!stream.visible) stream.released = true;
    return 0;
  };
  result.stream_close = [](ngtcp2_conn*, uint32_t, StreamId id, uint64_t, void* user, void*) {
    Stream& stream = of(user).streams_[id];
    stream.closed = stream.in_ended = stream.out_ended = true;
    stream.out = {};
    return 0;
  };
  return result;
}

void Connection::State::on_data(StreamId id, ByteView bytes, bool last) {
  Stream& stream = streams_[id];
  stream.peer_knows = true;
  if (stream.released) return ngtcp2_conn_extend_max_offset(conn_, bytes.size());
  if (!std::exchange(stream.visible, true)) unaccepted_.push_back(id);
  stream.in.append(bytes);
  stream.in_ended = stream.in_ended || last;
}

void Connection::State::release(StreamId id, Stream& stream) {
  stream.released = true;
  if (!failed_) {
    ngtcp2_conn_extend_max_offset(conn_, stream.in.size());
    if (!stream.in_ended) check(ngtcp2_conn_shutdown_stream_read(conn_, id, 0) == 0);
  }
  stream.in = {};
}

void Connection::State::forget_closed_streams() {
  const size_t count =
      std::erase_if(streams_, [](const auto& entry) { return entry.second.closed && entry.second.released; });
  if (ngtcp2_conn_is_server(conn_) != 0) ngtcp2_conn_extend_max_streams_bidi(conn_, count);
}

// Call this function only while no retransmission is queued. Otherwise ngtcp2 0.12 miscounts the streams
// that have one, and never again tells BBR that the sender is application-limited.
bool Connection::State::send_resets() {
  bool any = false;
  for (auto& [id, stream] : streams_) {
    // ngtcp2 never closes its side of a stream that begins with a reset, so our STOP_SENDING goes first.
    if (!stream.wants_reset() || !stream.peer_knows) continue;
    check(ngtcp2_conn_shutdown_stream_write(conn_, id, 0) == 0);
    stream.out_ended = any = true;
  }
  return any;
}

// Returns ngtcp2's result, or nullopt if the stream cannot send but another might.
std::optional<ngtcp2_ssize> Connection::State::write_stream(StreamId id, Stream& stream) {
  const size_t unsent = stream.out.unsent();
  if (unsent > 0 && ngtcp2_conn_get_max_data_left(conn_) == 0) return std::nullopt;
  const auto parts = stream.out.front();
  const auto count = static_cast<size_t>(std::ranges::count_if(parts, &ngtcp2_vec::len));
  const bool fin = stream.finished && parts[0].len + parts[1].len == unsent;
  ngtcp2_ssize taken = -1;
  const ngtcp2_ssize size =
      ngtcp2_conn_writev_stream(conn_, nullptr, nullptr, packet_.data(), packet_.size(), &taken,
                                fin ? NGTCP2_WRITE_STREAM_FLAG_FIN : 0, id, parts.data(), count, now_);
  if (size == NGTCP2_ERR_STREAM_SHUT_WR) stream.out_ended = true;
  if (size == NGTCP2_ERR_STREAM_SHUT_WR || size == NGTCP2_ERR_STREAM_DATA_BLOCKED) return std::nullopt;
  if (size > 0 && taken >= 0) {
    stream.out.mark_sent(static_cast<size_t>(taken));
    stream.out_ended = fin && stream.out.unsent() == 0;
    last_served_ = id;
    send_resets();  // ngtcp2 takes new data only after all retransmissions
  }
  return size;
}

// Serves the streams in turn, one in each packet. Returns the size of the packet with its tag, or 0.
size_t Connection::State::write_packet(bool may_send_data) {
  std::optional<ngtcp2_ssize> size;
  auto next = streams_.upper_bound(last_served_);
  for (size_t left = may_send_data ? streams_.size() : 0; left > 0 && !size; --left, ++next) {
    if (next == streams_.end()) next = streams_.begin();
    if (next->second.wants_send()) size = write_stream(next->first, next->second);
  }
  // A call without a stream tells BBR that the sender is application-limited, which keeps BBR in its startup
  // phase and the bottleneck's queue long. So a writer that only ran out of space() gets a turn first.
  if (!size && std::exchange(writer_has_more_, false)) {
    poll_again_ = true;
    return 0;
  }
  if (!size) size = ngtcp2_conn_write_pkt(conn_, nullptr, nullptr, packet_.data(), packet_.size(), now_);
  check(*size >= 0);
  if (failed_) return 0;
  established_ = ngtcp2_conn_get_handshake_completed(conn_) != 0;
  if (*size == 0 && paced_until_ <= now_ && ngtcp2_conn_get_cwnd_left(conn_) > 0) poll_again_ = send_resets();
  return static_cast<size_t>(*size);
}

// Call this function after each packet in either direction. Lost packets count as acknowledged.
void Connection::State::update_window(Time now) {
  const ngtcp2_conn_stat current = stat();
  if (current.bytes_in_flight > counted_in_flight_) {
    window_.note_sent(static_cast<size_t>(current.bytes_in_flight - counted_in_flight_));
  } else if (counted_in_flight_ - current.bytes_in_flight >= room::BulkWindow::kAckEvery) {
    window_.note_acknowledged(static_cast<size_t>(counted_in_flight_ - current.bytes_in_flight),
                              now - Duration(current.latest_rtt / NGTCP2_MICROSECONDS), now);
  } else {
    return;
  }
  counted_in_flight_ = current.bytes_in_flight;
}

// In bytes per nanosecond.
double Connection::State::sending_rate() const {
  const ngtcp2_conn_stat now = stat();
  // Until its startup phase ends, ngtcp2's BBR asks for about 270 Mbit/s, which would send each window as a
  // burst.
  const ngtcp2_duration rtt = std::min(now.min_rtt, now.smoothed_rtt) + 1;
  const double limit = 2 * static_cast<double>(now.cwnd) / static_cast<double>(rtt);
  return now.pacing_rate > 0 ? std::min(now.pacing_rate, limit) : limit;
}

size_t Connection::State::unsent_limit() const {
  return static_cast<size_t>(std::clamp<double>(sending_rate() * kUnsentTime, kMinUnsent, kMaxUnsent));
}

// ngtcp2 counts each pause from the time that we pass. Passing the present would turn every late timer into
// lost throughput, so the pauses follow each other instead.
void Connection::State::pace(size_t size) {
  const auto pause = [&](double rate) {
    return static_cast<ngtcp2_duration>(static_cast<double>(size) / rate);
  };
  paced_until_ = std::max(paced_until_, now_ - kPacingCredit) + pause(sending_rate());
  const double own_rate = stat().pacing_rate;
  ngtcp2_conn_update_pkt_tx_time(conn_, own_rate > 0 ? paced_until_ - pause(own_rate) : now_);
}

// During an outage, ngtcp2's keep-alive probes while the congestion window allows. Otherwise the last probe
// is repeated, and this function returns true when a repetition is due.
bool Connection::State::outage_probe_is_due() {
  // A repeated probe inflates one RTT sample. The first sample has full weight, so the handshake is exempt.
  const bool outage = established_ && stat().pto_count >= 2;
  const bool can_ping = ngtcp2_conn_get_cwnd_left(conn_) > 0;
  ngtcp2_conn_set_keep_alive_timeout(conn_, outage && can_ping ? kOutageProbeInterval : 0);
  if (!outage || can_ping || last_probe_.empty()) {
    repeat_probe_at_ = UINT64_MAX;
    return false;
  }
  const bool due = repeat_probe_at_ <= now_;
  if (due || repeat_probe_at_ == UINT64_MAX) repeat_probe_at_ = now_ + kOutageProbeInterval;
  return due;
}

Connection::Connection(Role role, crypto::RandomBytes random, Time now)
    : state_(std::make_unique<State>(role, std::move(random), now)) {}

Connection::~Connection() = default;

void Connection::handle_packet(ByteView packet, Time now) {
  State& state = *state_;
  if (state.failed_ || packet.empty() || packet.size() > kMaxPacket) return;
  state.set_time(now);
  std::array<uint8_t, kMaxPacket + kTagSize> tagged{};
  std::ranges::copy(packet, tagged.begin());
  state.check(ngtcp2_conn_read_pkt(state.conn_, &state.path_.path, nullptr, tagged.data(),
                                   packet.size() + kTagSize, state.now_) == 0);
  state.forget_closed_streams();
  state.update_window(now);
}

std::optional<ByteView> Connection::poll_packet(Time now) {
  State& state = *state_;
  if (state.failed_) return std::nullopt;
  state.set_time(now);
  state.poll_again_ = false;
  state.check(ngtcp2_conn_handle_expiry(state.conn_, state.now_) == 0);
  if (state.failed_) return std::nullopt;
  if (state.outage_probe_is_due()) return state.last_probe_;

  const ngtcp2_conn_stat before = state.stat();
  const size_t size = state.write_packet(state.window_.is_open(now));
  state.update_window(now);
  if (size == 0) return std::nullopt;
  if (state.established_) state.pace(size);
  const ByteView packet = ByteView(state.packet_).first(size - kTagSize);
  if (before.pto_count > 0 && state.stat().bytes_in_flight > before.bytes_in_flight) {
    state.last_probe_.assign(packet.begin(), packet.end());
  }
  return packet;
}

Time Connection::next_deadline() const {
  const State& state = *state_;
  if (state.failed_) return kNever;
  const ngtcp2_tstamp due =
      state.poll_again_ ? state.now_ : std::min(ngtcp2_conn_get_expiry(state.conn_), state.repeat_probe_at_);
  if (due == UINT64_MAX) return kNever;
  const uint64_t rounded_up = due / NGTCP2_MICROSECONDS + (due % NGTCP2_MICROSECONDS == 0 ? 0 : 1);
  return state.epoch_ + Duration(static_cast<int64_t>(rounded_up));
}

void Connection::yield_to_datagrams(Time now) { state_->window_.note_datagram(now); }

bool Connection::has_failed() const { return state_->failed_; }

std::optional<StreamId> Connection::open() {
  State& state = *state_;
  StreamId id = 0;
  if (state.failed_ || ngtcp2_conn_is_server(state.conn_) != 0 || state.streams_.size() >= kMaxStreams ||
      ngtcp2_conn_get_handshake_completed(state.conn_) == 0 ||
      ngtcp2_conn_open_bidi_stream(state.conn_, &id, nullptr) != 0) {
    return std::nullopt;
  }
  state.streams_[id].visible = true;
  return id;
}

std::optional<StreamId> Connection::accept() {
  if (state_->unaccepted_.empty()) return std::nullopt;
  const StreamId id = state_->unaccepted_.front();
  state_->unaccepted_.pop_front();
  return id;
}

size_t Connection::space(StreamId id) const {
  const Stream& stream = state_->held(id);
  if (stream.finished) return 0;
  if (stream.out_ended) return kMinUnsent;  // the peer has stopped reading, and write() discards
  size_t buffered = 0;
  for (const auto& entry : state_->streams_) buffered += entry.second.out.size();
  const auto left = [](size_t limit, size_t used) { return limit - std::min(limit, used); };
  return std::min({left(state_->unsent_limit(), stream.out.unsent()), left(kStreamWindow, stream.out.size()),
                   left(kConnectionWindow, buffered)});
}

void Connection::write(StreamId id, ByteView bytes) {
  Stream& stream = state_->held(id);
  require(!stream.finished || bytes.empty());
  if (stream.out_ended || bytes.empty()) return;
  stream.out.append(bytes);
  if (stream.out.unsent() >= state_->unsent_limit() / 2) state_->writer_has_more_ = true;
}

void Connection::finish(StreamId id) { state_->held(id).finished = true; }

ByteView Connection::peek(StreamId id) const { return state_->held(id).in.view(); }

void Connection::consume(StreamId id, size_t count) {
  State& state = *state_;
  Stream& stream = state.held(id);
  stream.in.consume(count);
  stream.in.trim(64 * kKiB);
  if (state.failed_) return;
  state.check(ngtcp2_conn_extend_max_stream_offset(state.conn_, id, count) == 0);
  ngtcp2_conn_extend_max_offset(state.conn_, count);
}

bool Connection::at_end(StreamId id) const {
  const Stream& stream = state_->held(id);
  return stream.in_ended && stream.in.empty();
}

void Connection::close(StreamId id) {
  state_->release(id, state_->held(id));
  state_->forget_closed_streams();
}

}  // namespace relan::quic
