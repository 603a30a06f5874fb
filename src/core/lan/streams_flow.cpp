// Streams: data transfer and credit-based flow control.
#include <algorithm>

#include "core/bytes/reader.h"
#include "core/lan/streams.h"

namespace relan::lan {

size_t Streams::writable(StreamId id) {
  Stream& stream = at(id);
  if (stream.state != State::kOpen || stream.fin_sent || (stream.metered && stream.credit == 0)) return 0;
  const size_t backlog = context_.transport.backlog();
  // Queue behind the blocked streams, or one busy stream could starve the others.
  if (backlog >= kMaxLinkBacklog || !waiting_for_link_.empty()) {
    if (!std::exchange(stream.waits_for_link, true)) waiting_for_link_.push_back(id);
    return 0;
  }
  const size_t space = kMaxLinkBacklog - backlog;
  return stream.metered ? static_cast<size_t>(std::min<uint64_t>(space, stream.credit)) : space;
}

void Streams::write(StreamId id, ByteView data, Time now) {
  require(data.size() <= writable(id));
  send_data(at(id), data, now);
}

// An empty DATA frame marks the next byte. A stock peer might take that frame for the end of the stream.
void Streams::write_urgent(StreamId id, uint8_t byte, Time now) {
  require(writable(id) > 0);
  Stream& stream = at(id);
  if (stream.metered) send(stream.key, Kind::kData, now);
  send_data(stream, {&byte, 1}, now);
}

void Streams::send_data(Stream& stream, ByteView data, Time now) {
  if (stream.metered) stream.credit -= data.size();
  if (!data.empty()) stream.last_write = ++writes_;
  if (stream.metered) adapt_segment(stream, data.size(), now);
  const Head head = head_of(stream.key, Kind::kData);
  for (Reader reader(data); reader.remaining() > 0;) {
    const ByteView segment = reader.bytes(std::min(reader.remaining(), stream.segment));
    context_.send(room::Class::kBulk, stream.key.peer, head, segment, now);
  }
}

// A segment holds a quarter of a millisecond of the stream.
void Streams::adapt_segment(Stream& stream, size_t written, Time now) {
  constexpr Duration kPeriod = std::chrono::milliseconds(25);
  stream.recently_written += written;
  const Duration elapsed = now - stream.rate_measured;
  if (elapsed < kPeriod) return;
  const uint64_t size =
      std::exchange(stream.recently_written, 0) / static_cast<uint64_t>(elapsed / Duration(250));
  stream.segment = static_cast<size_t>(std::clamp<uint64_t>(size, kBaseSegment, kMaxSegment));
  stream.rate_measured = now;
}

void Streams::consume(StreamId id, size_t count, Time now) {
  Stream& stream = at(id);
  stream.received.consume(count);
  stream.urgent.consume(count);
  if (!stream.metered) {
    unmetered_ -= count;
    stream.received.trim();  // no window bounds this buffer's capacity
    return;
  }
  // Granting a quarter of the window at a time, or 64 KiB of a large one, keeps the sender busy without a
  // frame per read.
  const size_t consumed = stream.window - stream.granted - stream.received.size();
  if (stream.state != State::kOpen || stream.fin_received ||
      consumed < std::min(stream.window / 4, 64 * kKiB))
    return;
  if (stream.received.empty()) grow_window(stream, stream.window + consumed);
  const size_t grant = stream.window - stream.granted - stream.received.size();
  stream.granted += grant;
  send(stream.key, Kind::kCredit, now, grant);
}

void Streams::handle_data(Stream& stream, ByteView data, Time now) {
  if (data.empty()) {
    if (stream.metered && !stream.urgent.add(stream.received.size())) context_.drops.add(Drop::kUrgentMark);
    return;
  }
  if (stream.fin_received) return context_.drops.add(Drop::kMalformedFrame);
  if (data.size() > (stream.metered ? stream.granted : kMaxUnmetered - unmetered_)) {
    context_.drops.add(Drop::kStreamOverrun);
    send(stream.key, Kind::kRst, now);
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
  const auto grant = parse_count(data);
  if (!grant || !stream.metered) return context_.drops.add(Drop::kMalformedFrame);
  if (stream.credit == 0) changed(stream);
  stream.credit = std::min<uint64_t>(stream.credit + *grant, UINT32_MAX);
}

// Borrows at most a quarter of the remaining pool, to leave some for later streams.
void Streams::grow_window(Stream& stream, size_t wanted) {
  const size_t borrowed = stream.window - kBaseWindow;
  const size_t share = (kWindowPool - pool_used_ + borrowed) / 4;
  const size_t window = std::max(stream.window, std::min({wanted, kMaxWindow, kBaseWindow + share}));
  pool_used_ += window - stream.window;
  stream.window = window;
}

void Streams::wake_link_waiters() {
  if (waiting_for_link_.empty() || !link_has_drained()) return;
  // The first stream to wake may fill the backlog again, so start with the least recent writer.
  // In wasm, this heap sort is 2 KB smaller than std::sort.
  const auto last_write = [this](StreamId id) { return std::pair(at(id).last_write, id); };
  std::ranges::make_heap(waiting_for_link_, {}, last_write);
  std::ranges::sort_heap(waiting_for_link_, {}, last_write);
  for (const StreamId id : waiting_for_link_) {
    Stream& stream = at(id);
    stream.waits_for_link = false;
    changed(stream);
  }
  waiting_for_link_.clear();
}

}  // namespace relan::lan
