#include "games/babo/rules/master.h"

#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

constexpr size_t kRowSize = 134;
constexpr int kDatabaseVersion = 8;

}  // namespace

ServerRow ServerRow::of(World& world) {
  const Variables& vars = world.vars;
  return {world.map->name,
          printf_safe(vars.game_name),
          !vars.password.empty(),
          {},
          static_cast<uint16_t>(vars.port),
          static_cast<int>(std::ranges::distance(world.players())),
          vars.max_player,
          static_cast<int>(world.mode)};
}

std::optional<ServerRow> ServerRow::parse(ByteView payload) {
  const FieldReader fields(payload);
  if (payload.size() < kRowSize || fields.word(114) == 0) return std::nullopt;
  return ServerRow{printf_safe(fields.text(0, 17)),
                   printf_safe(fields.text(17, 64)),
                   !fields.text(81, 16).empty(),
                   std::string(fields.text(97, 16)),
                   static_cast<uint16_t>(fields.word(114)),
                   fields.byte(116),
                   fields.byte(117),
                   std::clamp(fields.byte(120), 0, 3)};
}

GameMessage ServerRow::encode() const {
  GameMessage row(kListRow, kRowSize);
  row.text(0, 17, map).text(17, 64, name).text(81, 16, has_password ? "*" : "").text(97, 16, address);
  row.word(114, port).byte(116, players).byte(117, slots).byte(120, mode);
  return row.text(124, 5, kListVersion).word(130, kDatabaseVersion);
}

std::vector<GameMessage> Master::handle(std::optional<Ipv4> from, const NetFrame& packet, Time now) {
  for (auto entry = listed_.begin(); entry != listed_.end();)
    entry = now >= entry->second.expiry ? remove(entry) : std::next(entry);
  const FieldReader fields(packet.payload);
  if (packet.id == kListRequest) {
    if (fields.text(0, 5) != kListVersion) return {GameMessage(kListCount, 2).word(0, -1)};
    std::vector<GameMessage> answers{GameMessage(kListCount, 2)};
    for (const ServerRow& row : own_()) answers.push_back(row.encode());
    for (const auto& [key, entry] : listed_) answers.push_back(entry.row.encode());
    answers.front().word(0, static_cast<int>(answers.size() - 1));
    return answers;
  }
  if (packet.id != kListRow && packet.id != kWithdrawal) {
    drops_.add(Drop::kUnknownMessage);
  } else if (!takes_rows_ || !from) {
    drops_.add(Drop::kRowRefused);
  } else if (packet.id == kWithdrawal) {
    const auto entry = listed_.find(to_string(Endpoint{*from, static_cast<uint16_t>(fields.word(0))}));
    if (entry != listed_.end()) remove(entry);
  } else {
    register_row(*from, packet.payload, now);
  }
  return {};
}

void Master::register_row(Ipv4 from, ByteView payload, Time now) {
  auto row = ServerRow::parse(payload);
  if (!row) return drops_.add(Drop::kShortMessage);
  row->address = to_string(from);
  const std::string key = to_string(Endpoint{from, row->port});
  if (!listed_.contains(key)) {
    if (!make_room(row->address)) return;
    ++row_counts_[row->address];
  }
  listed_.insert_or_assign(key, Listed{std::move(*row), now + kLifetime});
}

bool Master::make_room(const std::string& address) {
  const size_t own = row_counts_.contains(address) ? row_counts_.at(address) : 0;
  if (own < kMaxRowsPerAddress && listed_.size() < kMaxRows) return true;
  drops_.add(Drop::kRowRefused);
  const auto heaviest = std::ranges::max_element(row_counts_, {}, [](const auto& one) { return one.second; });
  if (heaviest->second <= own + 1) return false;
  remove(listed_.lower_bound(heaviest->first + ":"));
  return true;
}

Master::Rows::iterator Master::remove(Rows::iterator entry) {
  const auto count = row_counts_.find(entry->second.row.address);
  if (--count->second == 0) row_counts_.erase(count);
  return listed_.erase(entry);
}

}  // namespace relan::babo
