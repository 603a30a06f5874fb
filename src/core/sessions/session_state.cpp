// Session: applies ops, from peers and from our own calls alike, to the players and groups.
#include "core/sessions/session.h"

namespace relan::sessions {

using Type = Event::Type;

namespace {

// Copies the names and properties of a PLAYER, GROUP or REGROUP op. Returns whether that renames the entry.
bool update(Entry& entry, const Op& op) {
  const bool renamed = entry.name != op.name || entry.long_name != op.long_name || (op.flags & kRenames) != 0;
  entry.name = op.name;
  entry.long_name = op.long_name;
  entry.flags = op.flags & ~kRenames;
  entry.address = op.address;
  return renamed;
}

// Adds `id` to the list or removes it. Returns whether the list has changed.
bool set_listed(std::vector<Id>& list, Id id, bool is_listed) {
  if (!is_listed) return std::erase(list, id) > 0;
  if (std::ranges::count(list, id) > 0) return false;
  list.push_back(id);
  return true;
}

}  // namespace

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
    case Op::Kind::kNest:
    case Op::Kind::kUnnest: return apply_shortcut(from, op);
    case Op::Kind::kEvict: return apply_eviction(from, op);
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
  if (op.kind == Op::Kind::kPiece) apply_piece(from, op);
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
  const bool renamed = update(*player, op);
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
    if (groups_.find(op.id) != nullptr) remove_group(op.id, from == index_);
    return true;
  }
  if (!is_creator || groups_.find(op.id) != nullptr) return is_creator;
  if (op.other != 0 && groups_.find(op.other) == nullptr) return true;  // the parent has just been disbanded
  Entry* group = groups_.add(op.id, from);
  if (group == nullptr) {
    drops_.add(Drop::kTableFull);
    return true;
  }
  update(*group, op);
  group->parent = op.other;
  if (dialect_.max_keys == 1) group->data[0] = op.data;
  emit({Type::kGroupAdded, from == index_, op.id});
  return true;
}

// An unknown group is not an error, because the host may just have disbanded it.
bool Session::apply_regroup(Index from, const Op& op) {
  Entry* group = groups_.find(op.id);
  if (!dialect_.groups.is_from(from, op.id)) return false;
  if (group == nullptr) return true;
  const bool renamed = update(*group, op);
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
  if (set_listed(group->players, op.id, linked))
    emit({linked ? Type::kLinked : Type::kUnlinked, from == index_, op.id, op.other});
  return true;
}

// Only the creator of a group changes the group's shortcuts.
bool Session::apply_shortcut(Index from, const Op& op) {
  if (!dialect_.groups.is_from(from, op.other)) return false;
  Entry* parent = groups_.find(op.other);
  const Entry* group = groups_.find(op.id);
  if (parent == nullptr || group == nullptr || group == parent || group->parent == parent->id) return true;
  const bool is_added = op.kind == Op::Kind::kNest;
  if (set_listed(parent->shortcuts, op.id, is_added))
    emit({is_added ? Type::kNested : Type::kUnnested, from == index_, op.id, op.other});
  return true;
}

// The owner destroys the player, so that the last op about a player still comes from its owner.
bool Session::apply_eviction(Index from, const Op& op) {
  if (from != host_) return false;
  const Entry* player = players_.find(op.id);
  if (player == nullptr || player->owner != index_) return true;
  remove_player(op.id, false);
  post({.kind = Op::Kind::kGone, .id = op.id});
  return true;
}

void Session::remove_group(Id id, bool own) {
  std::vector<Id> removed = groups_.descendants(id);
  std::ranges::reverse(removed);
  removed.push_back(id);
  for (const Id group : removed) {
    emit({Type::kGroupRemoved, own, group});
    groups_.remove(group);
    // An older relan knows of no parents, so each inner group's creator disbands that group too.
    if (group != id && !muted_ && dialect_.groups.is_from(index_, group))
      post({.kind = Op::Kind::kDisband, .id = group});
  }
  for (const Id group : groups_.ids())
    std::erase_if(groups_.find(group)->shortcuts, [&](Id target) { return groups_.find(target) == nullptr; });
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

void Session::emit(Event event) {
  if (!muted_) listener_.handle_event(std::move(event));
}

}  // namespace relan::sessions
