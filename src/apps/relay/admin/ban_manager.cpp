#include "apps/relay/admin/ban_manager.h"

#include "core/bytes/text.h"

namespace relan::admin {
namespace {

std::string describe(const BanRecord& ban) {
  return ban.name + " (" + ban.ip + (ban.ip.empty() || ban.mac.empty() ? "" : ", ") + ban.mac + ")";
}

}  // namespace

BanManager::BanManager(const ServerContext& context, AdminStore& store)
    : context_(context), store_(store), lifted_(store.lifted_bans()) {
  apply({.bans = store.bans()});
}

void BanManager::add(const BanRecord& ban, const std::string& session) {
  // Ignore a duplicate, or lifting one copy would leave the other in force.
  const auto is_same = [&](const BanRecord& old) { return old.ip == ban.ip && old.mac == ban.mac; };
  if (std::ranges::any_of(bans_, is_same)) return;
  if (bans_.size() >= kMaxBans)
    throw ApiError(409, "there are 10,000 bans. Lift some, or ban their networks instead");
  const StoreChanges changes{.bans = {ban}, .audit = {{ban.by, "ban", session, describe(ban)}}};
  store_.write(changes);
  apply(changes);
}

void BanManager::lift(const std::string& which, const std::string& who) {
  auto ban = std::ranges::find(bans_, which, &BanRecord::id);
  // A generated id has 16 hex digits, which may all be decimal, so only a shorter number is an index.
  const auto place = which.size() < 16 ? parse_decimal(which, bans_.size()) : std::nullopt;
  if (place) ban = bans_.begin() + static_cast<ptrdiff_t>(*place);
  if (ban == bans_.end()) throw ApiError(404, "there is no such ban");
  const StoreChanges changes{.lifted_bans = {ban->id}, .audit = {{who, "unban", {}, describe(*ban)}}};
  store_.write(changes);
  apply(changes);
}

void BanManager::merge(const std::vector<BanRecord>& bans, const std::vector<std::string>& lifted) {
  StoreChanges changes;
  std::set<std::string_view> known(lifted_.begin(), lifted_.end());
  for (const std::string& id : lifted) {
    if (known.insert(id).second) changes.lifted_bans.push_back(id);
  }
  for (const BanRecord& ban : bans_) known.insert(ban.id);
  // Allow twice the limit, because nodes that were cut off from each other may each have reached it.
  for (const BanRecord& ban : bans) {
    if (bans_.size() + changes.bans.size() < 2 * kMaxBans && known.insert(ban.id).second)
      changes.bans.push_back(ban);
  }
  if (changes.bans.empty() && changes.lifted_bans.empty()) return;
  std::ranges::sort(changes.bans, {}, &BanRecord::at);
  apply(changes);
  store_.write(changes);
}

void BanManager::apply(const StoreChanges& changes) {
  ++revision_;
  bans_.insert(bans_.end(), changes.bans.begin(), changes.bans.end());
  lifted_.insert(changes.lifted_bans.begin(), changes.lifted_bans.end());
  std::erase_if(bans_, [&](const BanRecord& ban) { return lifted_.contains(ban.id); });
  server::BanList::Entries entries;
  for (const BanRecord& ban : bans_) {
    if (const auto range = link::AddressRange::parse(ban.ip)) entries.add(*range);
    if (!ban.mac.empty()) entries.macs.insert(ban.mac);
  }
  server::BanList& list = context_.server.bans();
  list.replace(std::move(entries));
  if (changes.bans.empty()) return;
  context_.call([&] {
    context_.server.dismiss([&](auto, const auto& one) { return one.address && list.has(*one.address); });
    for (const auto& game : context_.games) game->enforce_bans();
  });
}

}  // namespace relan::admin
