#pragma once

#include "core/lan/streams.h"
#include "platform/os/event_loop.h"

namespace relan::launcher {

// Forwards data, half-closes and resets between a stream (a connection to a peer, through the relay) and a
// TCP socket connected to the game. Buffers nothing, so backpressure passes from each side to the other.
class StreamForwarder : NonCopyable {
 public:
  enum class Result : uint8_t {
    kWaiting,  // for the socket, the stream or next_deadline()
    kMoreToDo,
    kDone,  // close the stream and destroy the forwarder
  };

  // After one side resets, its earlier data is still delivered, unless no byte moves for this long.
  static constexpr Duration kResetTimeout = std::chrono::seconds(2);

  // `socket` has a connect() in progress. `wake` schedules a call of run().
  StreamForwarder(os::EventLoop& loop, lan::Streams& streams, lan::StreamId id, os::Fd socket,
                  std::function<void()> wake);
  ~StreamForwarder();

  // Reads at most one `buffer` from the game, so that streams are served fairly.
  Result run(MutableBytes buffer, Time now);

  [[nodiscard]] Time next_deadline() const { return deadline_; }
  // Whether the game may have written data that has not been forwarded yet.
  [[nodiscard]] bool may_hold_game_data() const {
    return !game_finished_ && streams_.state(id_) == lan::Streams::State::kOpen;
  }
  // Polls the socket, and returns whether the game has closed or reset its end.
  [[nodiscard]] bool game_has_ended() const;
  // When a byte was last forwarded.
  [[nodiscard]] Time last_progress() const { return last_progress_; }

 private:
  void on_ready(uint32_t events);
  void write_to_game(Time now);
  bool read_from_game(MutableBytes buffer, Time now);
  Result check_finished(Time now);
  [[nodiscard]] bool stream_is_reset() const { return streams_.state(id_) == lan::Streams::State::kReset; }
  [[nodiscard]] bool all_delivered() const;

  lan::Streams& streams_;
  lan::StreamId id_;
  os::Fd socket_;
  std::function<void()> wake_;
  os::Watch watch_;
  Time last_progress_;
  Time deadline_ = kNever;
  int error_ = 0;  // of the socket; EPIPE means that the game sent a FIN before the reset

  // The watch is edge-triggered, so readiness is cached here.
  bool connected_ = false;
  bool readable_ = false;
  bool writable_ = false;
  bool hung_up_ = false;

  bool game_finished_ = false;    // all of the game's data has been read
  bool sent_fin_ = false;         // the peer's end of stream has been forwarded
  bool wrote_after_end_ = false;  // the game has written since the peer finished or reset
  bool resetting_ = false;        // one side has reset, and kResetTimeout is running
  bool graceful_ = false;         // close the socket with a FIN instead of a RST
};

}  // namespace relan::launcher
