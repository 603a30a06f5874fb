// A computer-controlled client: joins a team, walks to the nearest enemy or the flag, and shoots on sight.
#pragma once

#include "games/babo/rules/client.h"

namespace relan::babo {

class BotClient {
 public:
  BotClient(GameClient::Identity identity, GameClient::Send send, uint32_t seed)
      : client(std::move(identity), std::move(send)), random_{seed} {}

  // Call 30 times a second.
  void run_frame();

  GameClient client;

 private:
  [[nodiscard]] const GameClient::PlayerView* nearest_enemy(Vec here) const;
  Vec choose_goal(const GameClient::PlayerView& me);
  void walk(GameClient::PlayerView& me);
  void shoot(const GameClient::PlayerView& me);

  MsvcRandom random_;
  int32_t frame_ = 0;
  int32_t next_request_ = 0;     // the earliest frame for the next spawn request
  std::optional<Vec> waypoint_;  // the next point to walk to
};

}  // namespace relan::babo
