// Stream bytes and the credit that meters them.
#include <algorithm>

#include "core/bytes/reader.h"
#include "core/lan/streams.h"

namespace relan::lan {

size_t Streams::writable(StreamId id) {
  Stream& stream = at(id);
  if (stream.state != State::kOpen || stream.fin_sent || (stream.metered && stream.credit == 0)) return 0;
  const size_t backlog = context_.transport.backlog();
  // Nobody passes those who wait, or one busy stream could keep the link full for good.
  if (backlog >= kMaxLinkBacklog || !waiting_for_link_.empty()) {
    if (!std::exchange(stream.waits_for_link, true)) waiting_for_link_.push_back(id);
    return 0;
  }
  const size_t room = kMaxLinkBacklog - backlog;
  return stream.metered ? static_cast<size_t>(std::min<uint64_t>(room, stream.credit)) : room;
}

void Streams::write(StreamId id, ByteView data, Time now) {
  require(data.size() <= writable(id));
  Stream& stream = at(id);
  if (stream.metered) stream.credit -= data.size();
  if (!data.empty()) stream.last_write = ++writes_;
  const Key key = stream.key;
  const Head head = head_of(key, Kind::kData);
  for (Reader reader(data); reader.remaining() > 0;) {
    context_.send(room::Class::kBulk, key.peer, head, reader.bytes(std::min(reader.remaining(), kMaxSegment)),
                  now);
  }
}

void Streams::consume(StreamId id, size_t count, Time now) {
  Stream& stream = at(id);
  stream.received.consume(count);
  if (!stream.metered) {
    unmetered_ -= count;
    stream.received.trim();  // it has no window to bound what it keeps
    return;
  }
  // Granting in quarters keeps the sender busy without a frame for every read.
  const size_t consumed = stream.window - stream.granted - stream.received.size();
  if (stream.state != State::kOpen || stream.fin_received || consumed < stream.window / 4) return;
  if (stream.received.empty()) widen(stream, stream.window + consumed);
  const size_t grant = stream.window - stream.granted - stream.received.size();
  stream.granted += grant;
  send(stream.key, Kind::kCredit, grant, now);
}

void Streams::handle_data(Stream& stream, ByteView data, Time now) {
  if (data.empty()) return;
  if (stream.fin_received) return context_.drops.add(Drop::kMalformedFrame);
  if (data.size() > (stream.metered ? stream.granted : kMaxUnmetered - unmetered_)) {
    context_.drops.add(Drop::kStreamOverrun);
    send(stream.key, Kind::kRst, std::nullopt, now);
    return end(stream, State::kReset);
  }
  if (stream.metered) {
    stream.granted -= data.size();
  } else {
    unmetered_ += data.size();
  }
  if (stream.received.empty()) changed(stream);
  stream.received.append(data);
}

void Streams::handle_credit(Stream& stream, ByteView data) {
  Reader reader(data);
  const uint32_t grant = reader.u32();
  if (!reader.ok() || !stream.metered) return context_.drops.add(Drop::kMalformedFrame);
  if (stream.credit == 0) changed(stream);
  stream.credit = std::min<uint64_t>(stream.credit + grant, UINT32_MAX);
}

// Takes at most a quarter of what the pool has left, so that later streams still find some.
void Streams::widen(Stream& stream, size_t wanted) {
  const size_t borrowed = stream.window - kBaseWindow;
  const size_t share = (kWindowPool - lent_ + borrowed) / 4;
  const size_t window = std::max(stream.window, std::min({wanted, kMaxWindow, kBaseWindow + share}));
  lent_ += window - stream.window;
  stream.window = window;
}

void Streams::give_back_buffers(const Stream& stream) {
  lent_ -= stream.window - kBaseWindow;
  if (!stream.metered) unmetered_ -= stream.received.size();
}

void Streams::wake_link_waiters() {
  if (waiting_for_link_.empty() || !link_has_drained()) return;
  // The first to be woken may take all the room, so that is whoever wrote longest ago.
  std::ranges::sort(waiting_for_link_, {}, [this](StreamId id) { return std::pair(at(id).last_write, id); });
  for (const StreamId id : waiting_for_link_) {
    Stream& stream = at(id);
    stream.waits_for_link = false;
    changed(stream);
  }
  waiting_for_link_.clear();
}

}  // namespace relan::lan
