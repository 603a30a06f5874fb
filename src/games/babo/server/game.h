#pragma once

#include "core/bytes/histogram.h"
#include "games/babo/rules/world.h"
#include "games/babo/server/client_socket.h"
#include "platform/os/random.h"

namespace relan::babo {

// Runs one game at 30 frames a second, and owns its clients' sockets. Games share only the maps.
class HostedGame final : public GameTransport {
 public:
  // After a stall, at most this many frames run back to back. The remaining time is skipped.
  static constexpr int kMaxCatchUp = 10;

  // Called for every packet sent or received. May be empty.
  using PacketObserver = std::function<void(bool is_sent, const NetFrame&)>;

  static constexpr size_t kMaxLogLines = 1000;

  struct LogLine {
    uint64_t number = 0;  // from 1
    std::chrono::system_clock::time_point at;
    std::string text;
  };

  HostedGame(std::string name, GameEnvironment environment, PacketObserver observer, Time now);

  // Starts on the first map of the rotation that suits the mode. An empty rotation is filled with all maps.
  void start();
  // Disconnects every player.
  void stop();

  void adopt(std::unique_ptr<ClientSocket> socket);
  // Runs the frames that are due, and flushes their output.
  void run(Time now, Histogram& frame_time);
  [[nodiscard]] uint64_t last_line() const { return log.empty() ? 0 : log.back().number; }
  [[nodiscard]] Time next_deadline() const { return start_ + Duration(std::chrono::seconds(frames_)) / 30; }

  void admit(ConnectionId connection) override { sockets_.at(connection)->hears_broadcasts = true; }
  void send(ConnectionId to, const NetFrame& packet) override;
  void close(ConnectionId connection) override;

  const std::string id;
  // Differs each time that the game is created or restarted, which makes connection ids start again from 1.
  const uint64_t run_id = os::random_number();
  World world;
  uint16_t port = 0;  // 0 unless the game has its own port
  std::chrono::system_clock::time_point created = std::chrono::system_clock::now();
  std::deque<LogLine> log;

 private:
  void sweep();  // flushes the sockets, reports disconnects to the game, and destroys closed sockets

  PacketObserver observer_;
  Time start_;
  int64_t frames_ = 0;  // since start_
  std::map<ConnectionId, std::unique_ptr<ClientSocket>> sockets_;
  std::vector<std::unique_ptr<ClientSocket>> refused_;  // sent an HTTP refusal, and not yet closed
};

}  // namespace relan::babo
