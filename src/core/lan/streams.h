#pragma once

#include <map>
#include <utility>

#include "core/lan/lan_context.h"
#include "core/lan/urgent_marks.h"

namespace relan::lan {

// The TCP and SPX streams of a LanStack. The room delivers reliably and in order, so this class handles only
// opening, closing and flow control, with no ACKs or retransmission.
//
// A stream exists until the application calls close(), whatever the peer does. Using a closed id aborts.
class Streams {
 public:
  enum class State : uint8_t { kConnecting, kIncoming, kOpen, kRefused, kTimedOut, kReset };
  enum class Error : uint8_t { kUnreachable, kInUse, kTooMany };

  // Identifies a stream on the wire.
  struct Key {
    room::Index peer = 0;
    uint16_t remote_port = 0;
    uint16_t local_port = 0;
    bool spx = false;   // SPX has its own port space
    bool ipv6 = false;  // and so has TCP over IPv6

    friend auto operator<=>(const Key&, const Key&) = default;
  };

  static constexpr Duration kConnectTimeout = std::chrono::seconds(21);
  static constexpr size_t kMaxStreams = 1024;
  static constexpr size_t kMaxStreamsPerPeer = 512;

  // Every stream has a receive window of at least kBaseWindow. A busy stream grows to kMaxWindow by borrowing
  // from a shared pool. The pool bounds both our memory and what the relay must buffer for us.
  static constexpr size_t kBaseWindow = 8 * kKiB;
  static constexpr size_t kFirstWindow = 32 * kKiB;
  static constexpr size_t kMaxWindow = 1 * kMiB;
  static constexpr size_t kWindowPool = 4 * kMiB;
  // Streams with a stock peer (one without relan's extensions) are unmetered: they have no flow control.
  // Together they may hold this many unread bytes. The stream that exceeds the limit is reset.
  static constexpr size_t kMaxUnmetered = 4 * kMiB;

  // A segment of kBaseSegment delays a datagram by 3 ms at 10 Mbit/s. Only a stream of over 16 MB/s gets
  // larger segments, which cost less to encrypt and to forward.
  static constexpr size_t kBaseSegment = 4 * kKiB;
  static constexpr size_t kMaxSegment = 63 * kKiB;
  // Streams are not writable while this many bytes wait to be sent to the relay.
  static constexpr size_t kMaxLinkBacklog = 256 * kKiB;

  explicit Streams(LanContext& context) : context_(context) {}

  // `metered` requests flow control, which requires a peer with relan's extensions.
  std::variant<StreamId, Error> connect(Key key, bool metered, Time now);
  void accept(StreamId id, Time now);

  // Returns how many bytes write() accepts now. After a zero, wait for StreamChanged.
  size_t writable(StreamId id);
  void write(StreamId id, ByteView data, Time now);
  // Writes a byte of TCP's urgent data. A peer that does not know urgent data gets an ordinary byte.
  void write_urgent(StreamId id, uint8_t byte, Time now);
  // Half-closes the stream: sends FIN, and keeps receiving.
  void finish(StreamId id, Time now);

  // Received bytes stay readable after a reset. The view is valid until the next frame or consume().
  [[nodiscard]] ByteView unread(StreamId id) const { return at(id).received.view(); }
  void consume(StreamId id, size_t count, Time now);
  [[nodiscard]] const UrgentMarks& urgent_marks(StreamId id) const { return at(id).urgent; }

  // Destroys the stream. Unless both sides had finished, the peer sees a reset or a refusal.
  void close(StreamId id, Time now);

  [[nodiscard]] State state(StreamId id) const { return at(id).state; }
  [[nodiscard]] Key key(StreamId id) const { return at(id).key; }
  [[nodiscard]] bool peer_finished(StreamId id) const { return at(id).fin_received; }
  [[nodiscard]] size_t count() const { return streams_.size(); }

  // `outer` is the kind on the wire, which is kSpx or kTcp6 if `frame` was wrapped in one.
  void handle_frame(room::Index from, const Frame& frame, Kind outer, Time now);
  // With kEveryone, resets every stream.
  void handle_left(room::Index peer);
  // Times out connection attempts, and wakes the streams that were blocked on the backlog.
  void handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const;

 private:
  struct Stream {
    StreamId id = 0;
    Key key;
    State state = State::kConnecting;
    bool metered = false;  // has flow control
    bool fin_sent = false;
    bool fin_received = false;
    bool waits_for_link = false;  // is in waiting_for_link_
    uint64_t last_write = 0;      // sequence number among the writes of all streams
    size_t segment = kBaseSegment;
    size_t recently_written = 0;  // bytes since rate_measured
    Time rate_measured;
    uint64_t credit = 0;  // bytes that we may still send
    size_t window = 0;    // granted + unread + consumed since the last grant
    size_t granted = 0;   // bytes that the peer may still send
    ByteQueue received;
    UrgentMarks urgent;  // in `received`
  };

  // Opening and closing: streams.cpp
  Stream* create(Key key, State state, bool metered);
  void handle_syn(Key key, ByteView data, Time now);
  void handle_syn_ack(Stream& stream, ByteView data);
  void end(Stream& stream, State state);
  void release_key_if_done(Stream& stream);
  static Head head_of(Key key, Kind kind);
  void send(Key key, Kind kind, Time now, std::optional<size_t> count = {});
  static std::optional<uint32_t> parse_count(ByteView data);  // a window or a credit
  void send_opening(const Stream& stream, Kind kind, Time now);
  void changed(const Stream& stream) { context_.events.emplace_back(StreamChanged{stream.id}); }
  // NOLINTNEXTLINE(*-const-cast)
  Stream& at(StreamId id) { return const_cast<Stream&>(std::as_const(*this).at(id)); }
  [[nodiscard]] const Stream& at(StreamId id) const;

  // Bytes and credit: streams_flow.cpp
  void handle_data(Stream& stream, ByteView data, Time now);
  void handle_credit(Stream& stream, ByteView data);
  void send_data(Stream& stream, ByteView data, Time now);
  static void adapt_segment(Stream& stream, size_t written, Time now);
  void grow_window(Stream& stream, size_t wanted);
  void wake_link_waiters();
  [[nodiscard]] bool link_has_drained() const { return context_.transport.backlog() <= kMaxLinkBacklog / 2; }

  LanContext& context_;
  std::map<StreamId, Stream> streams_;
  std::map<Key, Stream*> live_;             // the streams that frames can still reach
  std::map<StreamId, Time> opening_;        // connect deadlines, which increase with the id
  std::vector<StreamId> waiting_for_link_;  // the streams blocked by kMaxLinkBacklog
  std::array<uint16_t, 256> count_by_peer_{};
  StreamId last_id_ = 0;
  uint64_t writes_ = 0;
  size_t pool_used_ = 0;  // bytes borrowed from kWindowPool
  size_t unmetered_ = 0;  // unread bytes in all unmetered streams
};

}  // namespace relan::lan
