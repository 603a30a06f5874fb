// Session: applies ops, from peers and from our own calls alike, to the players and groups.
#include "core/sessions/session.h"

namespace relan::sessions {

using Type = Event::Type;

bool Session::apply(Index from, const Op& op) {
  if (op.kind == Op::Kind::kPlayer && stock_host_ && dialect_.players.is_from(from, op.id)) {
    const auto peer = peers_.find(from);
    if (peer != peers_.end() && peer->second.might_be_member) members_[from] = true;
  }
  if (!members_[from]) return false;
  switch (op.kind) {
    case Op::Kind::kPlayer: return apply_player(from, op);
    case Op::Kind::kGroup:
    case Op::Kind::kDisband: return apply_group(from, op);
    case Op::Kind::kRegroup: return apply_regroup(from, op);
    case Op::Kind::kLink:
    case Op::Kind::kUnlink: return apply_link(from, op);
    case Op::Kind::kAsk:
    case Op::Kind::kRelease: apply_ask(from, op); return true;
    case Op::Kind::kLeave:
      if (from != host_) remove_member(from);
      return true;
    default: break;
  }
  Entry* player = players_.find(op.id);
  if (player == nullptr || player->owner != from) return false;
  if (op.kind == Op::Kind::kData) apply_data(*player, op);
  if (op.kind == Op::Kind::kGone) remove_player(op.id, from == index_);
  if (op.kind == Op::Kind::kMessage) deliver(op);
  return true;
}

// Creates the player, or renames a known player.
bool Session::apply_player(Index from, const Op& op) {
  if (!dialect_.players.is_from(from, op.id) || (op.owner != from && op.owner != room::kEveryone))
    return false;
  Entry* player = players_.find(op.id);
  const bool is_new = player == nullptr;
  if (is_new) player = players_.add(op.id, from);
  if (player == nullptr) {
    drops_.add(Drop::kTableFull);
    return true;
  }
  const bool renamed = player->name != op.name || player->long_name != op.long_name;
  player->name = op.name;
  player->long_name = op.long_name;
  if (dialect_.max_keys == 1) player->data[0] = op.data;
  if (is_new || renamed) emit({is_new ? Type::kPlayerAdded : Type::kPlayerName, from == index_, op.id});
  if (is_new) announce_count();
  return true;
}

void Session::apply_data(Entry& player, const Op& op) {
  if (player.data.size() >= dialect_.max_keys && !player.data.contains(op.key))
    return drops_.add(Drop::kTableFull);
  player.data[op.key] = op.data;
  emit({Type::kPlayerData, player.owner == index_, op.id});
}

// A group remains after its creator has left the session.
bool Session::apply_group(Index from, const Op& op) {
  const bool is_creator = dialect_.groups.is_from(from, op.id);
  if (op.kind == Op::Kind::kDisband) {
    if (!is_creator && from != host_) return false;
    if (groups_.find(op.id) != nullptr) emit({Type::kGroupRemoved, from == index_, op.id});
    groups_.remove(op.id);
    return true;
  }
  if (!is_creator || groups_.find(op.id) != nullptr) return is_creator;
  Entry* group = groups_.add(op.id, from);
  if (group == nullptr) {
    drops_.add(Drop::kTableFull);
    return true;
  }
  group->name = op.name;
  group->long_name = op.long_name;
  if (dialect_.max_keys == 1) group->data[0] = op.data;
  emit({Type::kGroupAdded, from == index_, op.id});
  return true;
}

// An unknown group is not an error, because the host may just have disbanded it.
bool Session::apply_regroup(Index from, const Op& op) {
  Entry* group = groups_.find(op.id);
  if (!dialect_.groups.is_from(from, op.id)) return false;
  if (group == nullptr) return true;
  const bool renamed = group->name != op.name || group->long_name != op.long_name;
  group->name = op.name;
  group->long_name = op.long_name;
  group->data[0] = op.data;
  emit({renamed ? Type::kPlayerName : Type::kPlayerData, from == index_, op.id});
  return true;
}

// Adds a player to a group, or removes the player. The player's owner repeats a change that the host made, so
// that every member applies the owner's op last.
bool Session::apply_link(Index from, const Op& op) {
  Entry* group = groups_.find(op.other);
  const Entry* player = players_.find(op.id);
  if (group == nullptr || player == nullptr) return true;
  if (from != player->owner && from != host_) return false;
  if (from != index_ && player->owner == index_) post({.kind = op.kind, .id = op.id, .other = op.other});
  const bool linked = op.kind == Op::Kind::kLink;
  if (linked == (std::ranges::count(group->players, op.id) > 0)) return true;
  if (linked) {
    group->players.push_back(op.id);
  } else {
    std::erase(group->players, op.id);
  }
  emit({linked ? Type::kLinked : Type::kUnlinked, from == index_, op.id, op.other});
  return true;
}

void Session::remove_player(Id id, bool own) {
  emit({Type::kPlayerRemoved, own, id});
  for (const Id group : groups_.ids()) std::erase(groups_.find(group)->players, id);
  players_.remove(id);
  announce_count();
}

void Session::remove_member(Index index) {
  members_[index] = asking_[index] = granted_[index] = false;
  member_keys_.erase(index);
  for (const Id id : players_.ids(index)) remove_player(id, false);
}

// A player may address itself, which DirectPlay allows. Activenet's API layer never sends such a message.
void Session::deliver(const Op& message) {
  const Entry* group = groups_.find(message.other);
  for (const Id id : players_.ids(index_)) {
    const bool among = message.other == 0 || (group != nullptr && std::ranges::count(group->players, id) > 0);
    if (id == message.other || (among && id != message.id))
      emit({Type::kMessage, false, message.id, id, message.data});
  }
}

void Session::emit(Event event) {
  if (!muted_) listener_.handle_event(std::move(event));
}

}  // namespace relan::sessions
