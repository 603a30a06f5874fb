#pragma once

#include <functional>
#include <map>

#include "games/babo/rules/world.h"

namespace relan::babo {

// A client's side of the protocol: the handshake, the map's download, and what it can know of the game. As in
// the real client, scores are worked out from hits and flags.
class Client {
 public:
  struct Identity {
    std::string name;
    std::string password;
    std::string mac;
  };

  struct Other {
    Team team = kSpectator;
    bool is_alive = false;
    Vec position;
    int kills = 0;
    int deaths = 0;
    int score = 0;
  };

  using Send = std::function<void(const Message&)>;

  Client(Identity identity, Send send) : identity_(std::move(identity)), send_(std::move(send)) {}

  void handle(const Packet& packet);
  // With our slot in its first byte.
  [[nodiscard]] Message own(Id id) const { return Message(id).byte(0, slot); }
  void send(const Message& message) const { send_(message); }
  [[nodiscard]] bool is_in_game() const { return stage_ == Stage::kInGame; }

  int slot = kNobody;
  Connection connection = 0;
  std::optional<Map> map;
  Mode mode = Mode::kDeathmatch;
  Round round = Round::kPlaying;
  std::map<int, Other> players;  // with us
  std::array<int, 2> scores{};
  std::array<Flag, 2> flags;

  // After each match it asks for the state again, and compares.
  size_t matches_checked = 0;
  size_t disagreements = 0;

 private:
  enum class Stage : uint8_t { kGreeting, kDownloading, kAwaitingState, kInGame };

  void handle_joining(Id id, Fields fields);
  void handle_play(Id id, Fields fields);
  void handle_info(Fields fields);
  void handle_chunk(Fields fields);
  void handle_state(Fields fields);
  void handle_hit(Fields fields);
  void handle_flag(Fields fields);
  void download(std::string_view name);
  void ask_for_state() const;

  Identity identity_;
  Send send_;
  Stage stage_ = Stage::kGreeting;
  std::string map_name_;
  Bytes file_;
  bool is_checking_ = false;
  bool has_asked_for_check_ = false;
};

}  // namespace relan::babo
