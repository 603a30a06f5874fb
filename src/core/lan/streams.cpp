// Streams: opening and closing.
#include "core/lan/streams.h"

#include "core/bytes/reader.h"

namespace relan::lan {

std::variant<StreamId, Streams::Error> Streams::connect(Key key, bool metered, Time now) {
  if (live_.contains(key)) return Error::kInUse;
  const Stream* stream = create(key, State::kConnecting, metered);
  if (stream == nullptr) return Error::kTooMany;
  opening_[stream->id] = now + kConnectTimeout;
  send_opening(*stream, Kind::kSyn, now);
  return stream->id;
}

void Streams::accept(StreamId id, Time now) {
  Stream& stream = at(id);
  if (stream.state != State::kIncoming) return;
  stream.state = State::kOpen;
  send_opening(stream, Kind::kSynAck, now);
}

void Streams::finish(StreamId id, Time now) {
  Stream& stream = at(id);
  if (stream.state != State::kOpen || std::exchange(stream.fin_sent, true)) return;
  send(stream.key, Kind::kFin, now);
  release_key_if_done(stream);
}

void Streams::close(StreamId id, Time now) {
  const Stream& stream = at(id);
  if (const auto found = live_.find(stream.key); found != live_.end() && found->second == &stream) {
    send(stream.key, Kind::kRst, now);
    live_.erase(found);
  }
  pool_used_ -= stream.window - kBaseWindow;
  if (!stream.metered) unmetered_ -= stream.received.size();
  if (stream.waits_for_link) std::erase(waiting_for_link_, id);
  --count_by_peer_[stream.key.peer];
  opening_.erase(id);
  streams_.erase(id);
}

void Streams::handle_frame(room::Index from, const Frame& frame, Kind outer, Time now) {
  const Key key{from, frame.header.source_port, frame.header.destination_port, outer == Kind::kSpx,
                outer == Kind::kTcp6};
  const Kind kind = frame.header.kind;
  if (kind == Kind::kSyn) return handle_syn(key, frame.data, now);

  const auto found = live_.find(key);
  if (found == live_.end()) {
    // A FIN, RST or CREDIT may have been in flight when we closed. DATA and SYNACK mean that the peer has a
    // stream that we lack, for example after a SYN that was meant for the previous holder of its address.
    if (kind != Kind::kData && kind != Kind::kSynAck) return;
    context_.drops.add(Drop::kUnknownStream);
    if (context_.may_reply()) send(key, Kind::kRst, now);
    return;
  }
  Stream& stream = *found->second;
  if (kind == Kind::kRst)
    return end(stream, stream.state == State::kConnecting ? State::kRefused : State::kReset);
  if (stream.state == State::kConnecting) {
    // Any other kind is left over from an earlier stream between these ports.
    return kind == Kind::kSynAck ? handle_syn_ack(stream, frame.data)
                                 : context_.drops.add(Drop::kUnknownStream);
  }
  if (kind == Kind::kData) handle_data(stream, frame.data, now);
  if (kind == Kind::kCredit) handle_credit(stream, frame.data);
  if (kind == Kind::kFin && !std::exchange(stream.fin_received, true)) {
    changed(stream);
    release_key_if_done(stream);
  }
}

void Streams::handle_syn(Key key, ByteView data, Time now) {
  if (!context_.may_reply()) return;
  if (const auto found = live_.find(key); found != live_.end()) {
    // A simultaneous open, or a duplicate SYN.
    if (found->second->state == State::kConnecting) send_opening(*found->second, Kind::kSynAck, now);
    // A stock peer frees its socket when it sends FIN, so a SYN after a FIN starts a new stream.
    if (found->second->metered || !found->second->fin_received) return;
    end(*found->second, State::kReset);
  }
  const auto window = parse_count(data);
  Stream* stream = create(key, State::kIncoming, window.has_value());
  if (stream == nullptr) return send(key, Kind::kRst, now);
  stream->credit = window.value_or(0);
  context_.events.emplace_back(StreamIncoming{stream->id});
}

void Streams::handle_syn_ack(Stream& stream, ByteView data) {
  const auto window = parse_count(data);
  stream.metered = stream.metered && window.has_value();
  stream.credit = window.value_or(0);
  stream.state = State::kOpen;
  opening_.erase(stream.id);
  changed(stream);
}

void Streams::handle_left(room::Index peer) {
  for (auto next = live_.begin(); next != live_.end();) {
    Stream& stream = *(next++)->second;
    if (peer == room::kEveryone || stream.key.peer == peer) end(stream, State::kReset);
  }
}

void Streams::handle_timeout(Time now) {
  while (!opening_.empty() && opening_.begin()->second <= now) {
    Stream& stream = at(opening_.begin()->first);
    send(stream.key, Kind::kRst, now);
    end(stream, State::kTimedOut);
  }
  wake_link_waiters();
}

Time Streams::next_deadline() const {
  if (!waiting_for_link_.empty() && link_has_drained()) return {};
  return opening_.empty() ? kNever : opening_.begin()->second;
}

Streams::Stream* Streams::create(Key key, State state, bool metered) {
  if (streams_.size() >= kMaxStreams || count_by_peer_[key.peer] >= kMaxStreamsPerPeer) {
    context_.drops.add(Drop::kTooManyStreams);
    return nullptr;
  }
  ++count_by_peer_[key.peer];
  Stream& stream = streams_[++last_id_];
  stream = {.id = last_id_, .key = key, .state = state, .metered = metered, .window = kBaseWindow};
  if (metered) grow_window(stream, kFirstWindow);
  stream.granted = stream.window;
  live_[key] = &stream;
  return &stream;
}

void Streams::end(Stream& stream, State state) {
  stream.state = state;
  live_.erase(stream.key);
  opening_.erase(stream.id);
  changed(stream);
}

// After both FINs the ports can be reused, even while received bytes are still unread.
void Streams::release_key_if_done(Stream& stream) {
  if (stream.fin_sent && stream.fin_received) live_.erase(stream.key);
}

Head Streams::head_of(Key key, Kind kind) {
  const Kind tcp = key.ipv6 ? Kind::kTcp6 : kind;
  const Kind outer = key.spx ? Kind::kSpx : tcp;
  Head head = encode({address_of(key.peer), key.remote_port, key.local_port, outer});
  if (outer != kind) head.u8(static_cast<uint8_t>(kind));
  return head;
}

void Streams::send(Key key, Kind kind, Time now, std::optional<size_t> count) {
  Head head = head_of(key, kind);
  if (count) head.u32(static_cast<uint32_t>(*count));
  // SYN, FIN and RST must stay in order with the data. Credit must not queue behind the data.
  context_.send(kind == Kind::kCredit ? room::Class::kOrdered : room::Class::kBulk, key.peer, head, {}, now);
}

void Streams::send_opening(const Stream& stream, Kind kind, Time now) {
  send(stream.key, kind, now, stream.metered ? std::optional(stream.window) : std::nullopt);
}

std::optional<uint32_t> Streams::parse_count(ByteView data) {
  if (data.size() < sizeof(uint32_t)) return std::nullopt;
  return Reader(data).u32();
}

const Streams::Stream& Streams::at(StreamId id) const {
  const auto found = streams_.find(id);
  require(found != streams_.end());
  return found->second;
}

}  // namespace relan::lan
