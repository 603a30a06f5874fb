// Session: the game's calls on players and groups.
#include "core/sessions/session.h"

namespace relan::sessions {
namespace {

using Result = Session::Result;

Op named(Op::Kind kind, Id id, std::string_view name, std::string_view long_name, ByteView data,
         Traits traits) {
  return {.kind = kind,
          .id = id,
          .other = traits.parent,
          .name = std::string(name),
          .long_name = std::string(long_name),
          .data = Bytes(data.begin(), data.end()),
          .flags = traits.flags,
          .address = traits.address};
}

}  // namespace

Result Session::check_call(Id own_player) const {
  if (state_ != State::kMember) return Result::kNoSession;
  const Entry* player = players_.find(own_player);
  if (own_player != 0 && (player == nullptr || player->owner != index_)) return Result::kUnknownId;
  return sender_.backlog() >= kMaxBacklog ? Result::kBusy : Result::kOk;
}

// Applies an op of our own locally, then sends it.
Result Session::perform(const Op& op) {
  if (std::max(op.name.size(), op.long_name.size()) > std::max(dialect_.max_name, dialect_.extended.name) ||
      op.data.size() > std::max(dialect_.max_data, dialect_.extended.data))
    return Result::kTooLarge;
  if (!apply(index_, op)) return Result::kNotAllowed;
  post(op);
  return Result::kOk;
}

// Creates a player or group under the next unused id. `counter` persists across sessions.
std::variant<Id, Result> Session::create(Op op, const Table& table, const Dialect::Ids& ids,
                                         uint32_t& counter) {
  if (const Result result = check_call(); result != Result::kOk) return result;
  if (table.ids(index_).size() >= std::min<size_t>(Table::kMaxPerOwner, ids.stride - ids.first))
    return Result::kFull;
  uint32_t next = counter;
  do {
    op.id = ids.make(index_, ids.first + next++ % (ids.stride - ids.first));
  } while (table.find(op.id) != nullptr);
  op.owner = index_;
  if (const Result result = perform(op); result != Result::kOk) return result;
  counter = next;
  return op.id;
}

std::variant<Id, Result> Session::create_player(std::string_view name, std::string_view long_name,
                                                ByteView data, Traits traits) {
  if (const Result result = check_call(); result != Result::kOk) return result;
  const Result place = claim_place();
  if (place == Result::kPending) return place;
  const Op op = named(Op::Kind::kPlayer, 0, name, long_name, data, {traits.flags, traits.address});
  const auto created = place == Result::kOk ? create(op, players_, dialect_.players, player_counter_) : place;
  release_place();
  return created;
}

std::variant<Id, Result> Session::create_group(std::string_view name, std::string_view long_name,
                                               ByteView data, Traits traits) {
  if (groups_.count() >= dialect_.max_groups) return Result::kFull;
  if (traits.parent != 0 && groups_.find(traits.parent) == nullptr) return Result::kUnknownId;
  return create(named(Op::Kind::kGroup, 0, name, long_name, data, traits), groups_, dialect_.groups,
                group_counter_);
}

Result Session::destroy_player(Id id) {
  if (const Result result = check_player(id); result != Result::kOk) return result;
  return perform({.kind = Op::Kind::kGone, .id = id});
}

Result Session::evict_player(Id id) {
  if (const Result result = check_call(); result != Result::kOk) return result;
  return players_.find(id) == nullptr ? Result::kUnknownId : perform({.kind = Op::Kind::kEvict, .id = id});
}

// Here and in set_data(), max_keys == 1 means DirectPlay, whose ops carry the names and data together.
Result Session::rename_player(Id id, std::string_view name, std::string_view long_name,
                              std::optional<uint32_t> flags) {
  Entry* group = dialect_.max_keys == 1 ? groups_.find(id) : nullptr;
  if (const Result result = group != nullptr ? check_call() : check_player(id); result != Result::kOk)
    return result;
  Entry& entry = group != nullptr ? *group : *players_.find(id);
  Op op = named(group != nullptr ? Op::Kind::kRegroup : Op::Kind::kPlayer, id, name, long_name,
                dialect_.max_keys == 1 ? entry.data[0] : ByteView(),
                {flags.value_or(entry.flags), entry.address});
  op.owner = index_;
  if (flags && entry.name == name && entry.long_name == long_name) op.flags |= kRenames;
  return perform(op);
}

Result Session::set_data(Id id, uint16_t key, ByteView data) {
  if (const Entry* group = dialect_.max_keys == 1 ? groups_.find(id) : nullptr) {
    if (const Result result = check_call(); result != Result::kOk) return result;
    return perform(named(Op::Kind::kRegroup, id, group->name, group->long_name, data, {group->flags}));
  }
  if (const Result result = check_player(id); result != Result::kOk) return result;
  const auto& held = players_.find(id)->data;
  if (data.size() <= dialect_.max_data && held.size() >= dialect_.max_keys && !held.contains(key))
    return Result::kFull;
  return perform({.kind = Op::Kind::kData, .id = id, .key = key, .data = Bytes(data.begin(), data.end())});
}

Result Session::destroy_group(Id id) {
  if (const Result result = check_call(); result != Result::kOk) return result;
  return groups_.find(id) == nullptr ? Result::kUnknownId : perform({.kind = Op::Kind::kDisband, .id = id});
}

Result Session::set_link(Id group, Id player, bool linked) {
  if (const Result result = check_call(); result != Result::kOk) return result;
  const Entry* found = groups_.find(group);
  if (found == nullptr || players_.find(player) == nullptr) return Result::kUnknownId;
  if (linked == (std::ranges::count(found->players, player) > 0)) return Result::kOk;
  return perform({.kind = linked ? Op::Kind::kLink : Op::Kind::kUnlink, .id = player, .other = group});
}

Result Session::set_shortcut(Id parent, Id group, bool is_added) {
  if (const Result result = check_call(); result != Result::kOk) return result;
  if (groups_.find(parent) == nullptr || groups_.find(group) == nullptr) return Result::kUnknownId;
  return perform({.kind = is_added ? Op::Kind::kNest : Op::Kind::kUnnest, .id = group, .other = parent});
}

}  // namespace relan::sessions
