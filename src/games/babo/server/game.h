#pragma once

#include "core/bytes/histogram.h"
#include "games/babo/rules/world.h"
#include "games/babo/server/client_socket.h"

namespace relan::babo {

// One game and its clients' lines. It shares nothing with another but the maps.
class HostedGame final : public Outlet {
 public:
  // After a stall, this many frames run back to back, and the rest of the time is lost.
  static constexpr int kMaxCatchUp = 10;

  // It is shown each packet, and whether we send it. It may be empty.
  using Tap = std::function<void(bool is_sent, const Packet&)>;

  static constexpr size_t kMaxLogLines = 1000;

  struct LogLine {
    uint64_t number = 0;  // from 1
    std::chrono::system_clock::time_point at;
    std::string text;
  };

  HostedGame(std::string name, Surroundings surroundings, Tap tap, Time now);

  // On the first map of the rotation that suits its mode. With no rotation, every map takes its turn.
  void start();
  // It says goodbye to everyone.
  void stop();

  void adopt(std::unique_ptr<ClientSocket> line);
  // Runs the frames that are due, and sends what they gave.
  void run(Time now, Histogram& frame_time);
  [[nodiscard]] uint64_t last_line() const { return log.empty() ? 0 : log.back().number; }
  [[nodiscard]] Time next_deadline() const { return start_ + Duration(std::chrono::seconds(frames_)) / 30; }

  void admit(Connection connection) override { last_admitted_ = connection; }
  void send(Connection to, const Packet& packet) override;
  void close(Connection connection) override;

  const std::string id;
  World world;
  uint16_t port = 0;  // its own, if it has one
  std::chrono::system_clock::time_point created = std::chrono::system_clock::now();
  std::deque<LogLine> log;

 private:
  void sweep();

  Tap tap_;
  Time start_;
  int64_t frames_ = 0;  // since then
  std::map<Connection, std::unique_ptr<ClientSocket>> lines_;
  std::vector<std::unique_ptr<ClientSocket>> refused_;
  Connection last_admitted_ = 0;
};

}  // namespace relan::babo
