// Measures the time of one frame of a Babo Violent game with 32 bots. There is no I/O: the server's packets
// go into a buffer. The bots' own time is not counted. The yardstick only copies the same packets into
// another buffer. bench/babo.py runs this program.
//
// Prints: microseconds per frame, the yardstick's microseconds, the number of bots, and the total kills.
#include <cstdio>

#include "games/babo/cli/map_loader.h"
#include "games/babo/rules/loopback_game.h"

namespace {

using namespace relan;
using Clock = std::chrono::steady_clock;

constexpr int kWarmUp = 900;
constexpr int kFrames = 9000;

double microseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

}  // namespace

int main() {
  babo::LoopbackGame game({babo::builtin_maps(), [] { return 1U; }});
  babo::LoopbackGame yardstick({});
  run_script(game.world, "set sv_maxPlayer 32\nset sv_scoreLimit 0\ndedicate T-Hall");
  for (int i = 0; i < babo::kSlots; ++i) game.add({"bot"});
  double ours = 0;
  double copying = 0;
  for (int frame = -kWarmUp; frame < kFrames; ++frame, game.run_bots()) {
    if (frame == 0) ours = copying = 0;
    Clock::time_point start = Clock::now();
    run_frame(game.world);
    ours += microseconds_since(start);
    yardstick.sent.clear();
    start = Clock::now();
    for (LittleReader reader(game.sent); reader.remaining() > 0;) {
      const babo::ConnectionId to = reader.u32();
      yardstick.send(to, {static_cast<babo::Id>(reader.u16()), 0, reader.bytes(reader.u8())});
    }
    copying += microseconds_since(start);
  }
  std::printf("%f %f %zu %d\n", ours / kFrames, copying / kFrames, game.bots.size(),
              game.world.scores[0] + game.world.scores[1]);
}
