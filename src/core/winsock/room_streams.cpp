#include "core/winsock/room_streams.h"

#include <algorithm>

namespace relan::winsock {
namespace {

class RoomStream final : public ByteStream {
 public:
  RoomStream(lan::Streams& streams, lan::StreamId id, Ipv4 own_address, const Time& clock)
      : ByteStream({own_address, streams.key(id).local_port},
                   {lan::address_of(streams.key(id).peer), streams.key(id).remote_port}),
        streams_(streams),
        id_(id),
        now_(clock) {}
  ~RoomStream() override { streams_.close(id_, now_); }

  Status status() override {
    using State = lan::Streams::State;
    const State state = streams_.state(id_);
    Status status{.connecting = state == State::kConnecting, .peer_finished = streams_.peer_finished(id_)};
    if (state == State::kRefused) status.error = RELAN_WSAECONNREFUSED;
    if (state == State::kTimedOut) status.error = RELAN_WSAETIMEDOUT;
    if (state == State::kReset) status.error = RELAN_WSAECONNRESET;
    return status;
  }

  ByteView unread() override { return streams_.unread(id_); }
  void consume(size_t count) override { streams_.consume(id_, count, now_); }

  size_t write(ByteView data) override {
    const size_t count = std::min(data.size(), streams_.writable(id_));
    if (count > 0) streams_.write(id_, data.first(count), now_);
    return count;
  }

  bool write_urgent(uint8_t byte) override {
    if (streams_.writable(id_) == 0) return false;
    streams_.write_urgent(id_, byte, now_);
    return true;
  }

  std::optional<size_t> first_urgent() override { return streams_.urgent_marks(id_).first(); }
  void finish() override { streams_.finish(id_, now_); }

 private:
  lan::Streams& streams_;
  lan::StreamId id_;
  const Time& now_;
};

// State shared by the two ends of a local connection.
struct LocalPipe {
  static constexpr size_t kCapacity = 256 * kKiB;  // in each direction

  std::array<ByteQueue, 2> unread;
  std::array<lan::UrgentMarks, 2> urgent;
  std::array<bool, 2> finished{};
  int error = 0;
};

class LocalStream final : public ByteStream {
 public:
  LocalStream(std::shared_ptr<LocalPipe> pipe, size_t side, Endpoint local_end, Endpoint remote_end)
      : ByteStream(local_end, remote_end), pipe_(std::move(pipe)), side_(side) {}

  ~LocalStream() override {
    if (!pipe_->finished[0] || !pipe_->finished[1]) pipe_->error = RELAN_WSAECONNRESET;
  }

  Status status() override { return {.peer_finished = pipe_->finished[1 - side_], .error = pipe_->error}; }
  ByteView unread() override { return pipe_->unread[side_].view(); }
  std::optional<size_t> first_urgent() override { return pipe_->urgent[side_].first(); }

  void consume(size_t count) override {
    pipe_->unread[side_].consume(count);
    pipe_->urgent[side_].consume(count);
  }

  bool write_urgent(uint8_t byte) override {
    lan::UrgentMarks& marks = pipe_->urgent[1 - side_];
    return !marks.is_full() && write({&byte, 1}) == 1 && marks.add(pipe_->unread[1 - side_].size() - 1);
  }

  size_t write(ByteView data) override {
    ByteQueue& queue = pipe_->unread[1 - side_];
    const size_t count = std::min(data.size(), LocalPipe::kCapacity - queue.size());
    queue.append(data.first(count));
    return count;
  }

  void finish() override { pipe_->finished[side_] = true; }

 private:
  std::shared_ptr<LocalPipe> pipe_;
  size_t side_;
};

}  // namespace

std::unique_ptr<ByteStream> make_room_stream(lan::Streams& streams, lan::StreamId id, Ipv4 own_address,
                                             const Time& clock) {
  return std::make_unique<RoomStream>(streams, id, own_address, clock);
}

std::array<std::unique_ptr<ByteStream>, 2> make_local_streams(Endpoint caller, Endpoint listener) {
  const auto pipe = std::make_shared<LocalPipe>();
  return {std::make_unique<LocalStream>(pipe, 0, caller, listener),
          std::make_unique<LocalStream>(pipe, 1, listener, caller)};
}

std::unique_ptr<ByteStream> make_failed_stream(int error) {
  const auto pipe = std::make_shared<LocalPipe>();
  pipe->error = error;
  return std::make_unique<LocalStream>(pipe, 0, Endpoint(), Endpoint());
}

}  // namespace relan::winsock
