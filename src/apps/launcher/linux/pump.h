#pragma once

#include "core/bytes/non_copyable.h"
#include "core/lan/streams.h"
#include "platform/os/event_loop.h"

namespace relan::launcher {

// Moves bytes and endings between a stream of the room and a TCP socket connected to the game. It holds
// no bytes of its own, so each side's flow control reaches through to the other.
class Pump : NonCopyable {
 public:
  enum class Result : uint8_t {
    kWaiting,  // for its socket, its stream or next_deadline()
    kMoreToDo,
    kDone,  // close the stream and destroy the pump
  };

  // After one side has reset, what it sent before still goes to the other, unless that takes none of it
  // for this long.
  static constexpr Duration kResetPatience = std::chrono::seconds(2);

  // `socket` is connecting. `wake` asks for a call of run().
  Pump(os::EventLoop& loop, lan::Streams& streams, lan::StreamId id, os::Fd socket,
       std::function<void()> wake);
  ~Pump();

  // Reads at most `buffer` from the game, so that streams take turns.
  Result run(MutableBytes buffer, Time now);

  [[nodiscard]] Time next_deadline() const { return deadline_; }
  // Whether the game may have written something that is not in the room yet.
  [[nodiscard]] bool awaits_game() const {
    return !game_finished_ && streams_.state(id_) == lan::Streams::State::kOpen;
  }
  // Whether the game has closed or reset its end, by the kernel's latest word.
  [[nodiscard]] bool game_has_ended() const;
  // When it last moved a byte.
  [[nodiscard]] Time last_progress() const { return last_progress_; }

 private:
  void on_ready(uint32_t events);
  void write_to_game(Time now);
  bool read_from_game(MutableBytes buffer, Time now);
  Result conclude(Time now);
  [[nodiscard]] bool peer_gone() const { return streams_.state(id_) == lan::Streams::State::kReset; }
  [[nodiscard]] bool all_delivered() const;

  lan::Streams& streams_;
  lan::StreamId id_;
  os::Fd socket_;
  std::function<void()> wake_;
  os::Watch watch_;
  Time last_progress_;
  Time deadline_ = kNever;
  int error_ = 0;  // of the socket; EPIPE means that the game had closed in good order first

  // The watch is edge-triggered, so these remember.
  bool connected_ = false;
  bool readable_ = false;
  bool writable_ = false;
  bool hung_up_ = false;

  bool game_finished_ = false;    // we have read all that it wrote
  bool told_end_ = false;         // we have passed the peer's end of stream on
  bool wrote_after_end_ = false;  // the game has written since the peer finished or went
  bool resetting_ = false;
  bool graceful_ = false;
};

}  // namespace relan::launcher
