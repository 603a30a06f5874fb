// Client side of the Babo protocol: the handshake, the map download and a view of the game state.
#pragma once

#include <functional>
#include <map>

#include "games/babo/rules/world.h"

namespace relan::babo {

// The server does not send score changes, so the scores are derived from hit and flag messages.
class GameClient {
 public:
  struct Identity {
    std::string name;
    std::string password;
    std::string mac;
  };

  struct PlayerView {
    Team team = kSpectator;
    bool is_alive = false;
    Vec position;
    int kills = 0;
    int deaths = 0;
    int score = 0;
  };

  using Send = std::function<void(const GameMessage&)>;

  GameClient(Identity identity, Send send) : identity_(std::move(identity)), send_(std::move(send)) {}

  void handle(const NetFrame& packet);
  // Returns a new message with this client's slot in the first byte.
  [[nodiscard]] GameMessage own(Id id) const { return GameMessage(id).byte(0, slot); }
  void send(const GameMessage& message) const { send_(message); }
  [[nodiscard]] bool is_in_game() const { return stage_ == Stage::kInGame; }

  int slot = kNobody;  // this client's player number, assigned by the server
  ConnectionId connection = 0;
  std::optional<Map> map;
  Mode mode = Mode::kDeathmatch;
  Round round = Round::kPlaying;
  std::map<int, PlayerView> players;  // by slot, including this client
  std::array<int, 2> scores{};        // by team
  std::array<Flag, 2> flags;

  // After each match the client requests the server's state, and compares the scores with its own.
  size_t matches_checked = 0;
  size_t disagreements = 0;  // team or player scores that differed from the server's

 private:
  enum class Stage : uint8_t { kHandshake, kDownloading, kAwaitingState, kInGame };

  void handle_joining(Id id, FieldReader fields);
  void handle_play(Id id, FieldReader fields);
  void handle_info(FieldReader fields);
  void handle_chunk(FieldReader fields);
  void handle_state(FieldReader fields);
  void handle_hit(FieldReader fields);
  void handle_flag(FieldReader fields);
  void download(std::string_view name);
  void request_state() const;

  Identity identity_;
  Send send_;
  Stage stage_ = Stage::kHandshake;
  std::string map_name_;
  Bytes file_;                       // the part of the map downloaded so far
  bool is_checking_ = false;         // the server's state is arriving, and is being compared
  bool is_check_requested_ = false;  // a match has ended, and the state has not arrived yet
};

}  // namespace relan::babo
