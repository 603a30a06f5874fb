#include "games/babo/rules/client.h"

#include <cfloat>
#include <utility>

namespace relan::babo {

void GameClient::handle(const NetFrame& packet) {
  const FieldReader fields(packet.payload);
  // The server answers request_state() with a run of these messages. Any other message ends the score check.
  const bool is_part_of_dump =
      packet.id == Id::kRoundState || packet.id == Id::kVariable || packet.id == Id::kPlayerState;
  if (!is_part_of_dump && std::exchange(is_checking_, false)) ++matches_checked;
  handle_joining(packet.id, fields);
  if (is_in_game()) handle_play(packet.id, fields);
}

void GameClient::handle_joining(Id id, FieldReader fields) {
  if (id == Id::kNewPlayer && slot == kNobody) {
    slot = fields.byte(0);
    connection = static_cast<ConnectionId>(fields.dword(4));
  } else if (id == Id::kServerVersion && static_cast<uint32_t>(fields.dword(0)) == kVersion) {
    send(own(Id::kPlayerInfo).text(17, 32, identity_.name).text(102, 20, identity_.mac));
    request_state();
  } else if (id == Id::kChecksumChallenge) {
    send(GameMessage(Id::kChecksumReply).copy(0, fields.view(0, 8)));
  } else if (id == Id::kPing) {
    send(own(Id::kPong));
  } else if (id == Id::kServerInfo) {
    handle_info(fields);
  } else if (id == Id::kMapChunk && stage_ == Stage::kDownloading) {
    handle_chunk(fields);
  }
}

// The server answers every kVersionAccepted with its whole state.
void GameClient::request_state() const { send(own(Id::kVersionAccepted).text(1, 16, identity_.password)); }

void GameClient::download(std::string_view name) {
  stage_ = Stage::kDownloading;
  map_name_ = name;
  file_.clear();
  send(GameMessage(Id::kMapRequest).text(0, 16, name).dword(16, connection));
}

void GameClient::handle_info(FieldReader fields) {
  if (stage_ == Stage::kDownloading) return;
  if (stage_ == Stage::kHandshake || fields.text(4, 16) != map_name_) return download(fields.text(4, 16));
  const std::array reported{fields.word(22), fields.word(24)};  // the blue and red scores
  is_checking_ = std::exchange(is_check_requested_, false) && is_in_game();
  disagreements += is_checking_ && reported != scores ? 1U : 0U;
  scores = reported;
  mode = static_cast<Mode>(fields.byte(20) & 3);
  if (std::exchange(stage_, Stage::kInGame) == Stage::kInGame) return;
  players = {{slot, {.team = players[slot].team}}};
  flags = {};
}

void GameClient::handle_chunk(FieldReader fields) {
  const ByteView chunk = fields.view(2, std::min<size_t>(static_cast<uint16_t>(fields.word(0)), 250));
  if (file_.size() <= Map::kMaxFile) LittleWriter(file_).bytes(chunk);
  if (!chunk.empty()) return;
  auto parsed = Map::parse(map_name_, std::move(file_));
  file_ = {};
  if (parsed.index() != 0) return;
  map = std::get<Map>(std::move(parsed));
  stage_ = Stage::kAwaitingState;
  request_state();
}

void GameClient::handle_play(Id id, FieldReader fields) {
  const int who = fields.byte(0);  // a slot, or for some messages a flag, mode or Round value
  switch (id) {
    case Id::kPlayerLeft: players.erase(who); break;
    case Id::kPlayerState: return handle_state(fields);
    case Id::kTeam:
      players[who].team = to_team(fields.byte(1));
      players[who].is_alive = false;
      break;
    case Id::kSpawn:
      players[who].is_alive = true;
      players[who].position = fields.words(4, 10);
      break;
    case Id::kPosition: players[who].position = fields.words(8, 100); break;
    case Id::kHit: return handle_hit(fields);
    case Id::kFlagChange: return handle_flag(fields);
    case Id::kFlagDropped:
      flags[who == 0 ? 0 : 1] = {Flag::kOnTheGround, {fields.real(4), fields.real(8)}};
      break;
    case Id::kFlags:
      flags = {
          {{who, {fields.real(4), fields.real(8)}}, {fields.byte(1), {fields.real(16), fields.real(20)}}}};
      break;
    case Id::kModeReset:
      mode = static_cast<Mode>(who & 3);
      scores = {};
      flags = {};
      for (auto& [number, player] : players) player = {player.team};
      break;
    case Id::kMapChange: return download(fields.text(0, 16));
    case Id::kRoundState:
      if (std::exchange(round, static_cast<Round>(who)) != Round::kPlaying || round == Round::kPlaying) break;
      is_check_requested_ = true;
      return request_state();
    default: break;
  }
}

void GameClient::handle_state(FieldReader fields) {
  PlayerView& known = players[fields.byte(0)];
  // Offset 33 is the team and 34 the status (0 is alive); 36, 38 and 40 are kills, deaths and score.
  const PlayerView reported{to_team(fields.byte(33)), fields.byte(34) == 0, known.position,
                            fields.word(36),          fields.word(38),      fields.word(40)};
  if (is_checking_ && std::tie(known.kills, known.deaths, known.score) !=
                          std::tie(reported.kills, reported.deaths, reported.score))
    ++disagreements;
  known = reported;
}

void GameClient::handle_hit(FieldReader fields) {
  PlayerView& victim = players[fields.byte(0)];
  PlayerView& attacker = players[fields.byte(1)];
  if (fields.real(4) > FLT_EPSILON) return;  // the victim has life left
  victim.is_alive = false;
  if (mode == Mode::kChampion && fields.real(4) == -100) return;  // marks the end of a round, not a kill
  const int point = mode == Mode::kCaptureTheFlag ? 0 : 1;
  int& team_score = scores[attacker.team == kRed ? 1 : 0];
  if (is_team_mode(mode) && victim.team == attacker.team) {
    ++attacker.deaths;
    attacker.score -= point;
    team_score -= point;
  } else if (&victim == &attacker) {
    ++attacker.deaths;
    --attacker.kills;
    --attacker.score;
  } else {
    ++attacker.kills;
    ++victim.deaths;
    attacker.score += point;
    team_score += point;
  }
}

// A flag that goes straight from carried to home has been captured.
void GameClient::handle_flag(FieldReader fields) {
  const size_t number = fields.byte(0) == 0 ? 0 : 1;
  const int before = std::exchange(flags[number].state, fields.byte(1));
  if (flags[number].state != Flag::kHome || before == Flag::kOnTheGround || before == Flag::kHome) return;
  ++players[fields.byte(2)].score;
  ++scores[1 - number];
}

}  // namespace relan::babo
