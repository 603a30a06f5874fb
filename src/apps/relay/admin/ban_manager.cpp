#include "apps/relay/admin/ban_manager.h"

#include "core/bytes/text.h"
#include "platform/os/random.h"

namespace relan::admin {
namespace {

std::string describe(const BanRecord& ban) {
  return ban.name + " (" + ban.ip + (ban.ip.empty() || ban.mac.empty() ? "" : ", ") + ban.mac + ")";
}

bool has_same_target(const BanRecord& a, const BanRecord& b) { return a.ip == b.ip && a.mac == b.mac; }

}  // namespace

BanManager::BanManager(const ServerContext& context, AdminStore& store)
    : context_(context), store_(store), bans_(store.bans()), next_id_(os::random_number()) {
  for (const std::string& record : store.lifted_bans()) lifted_.add(record);
  enforce(/*has_new_bans=*/!bans_.empty());
}

std::pair<BanRecord, bool> BanManager::add(BanRecord ban, const std::string& session) {
  const auto old = std::ranges::find_if(bans_, std::bind_front(has_same_target, std::cref(ban)));
  if (old != bans_.end()) return {*old, false};
  if (bans_.size() >= kMaxBans)
    throw ApiError(409, "there are 10,000 bans. Lift some, or ban their networks instead");
  ban.id = hex_id(next_id_++);
  bans_.push_back(ban);
  enforce(/*has_new_bans=*/true);
  store_.write({.bans = {ban}, .audit = {{ban.by, "ban", session, describe(ban)}}});
  return {std::move(ban), true};
}

void BanManager::lift(const std::string& which, const std::string& who) {
  if (lifted_.contains(which)) throw ApiError(404, "that ban has already been lifted");
  auto ban = std::ranges::find(bans_, which, &BanRecord::id);
  // A generated id has 16 hex digits, which may all be decimal, so only a shorter number is an index.
  const auto place = which.size() < 16 ? parse_decimal(which, bans_.size()) : std::nullopt;
  if (ban == bans_.end() && place) ban = bans_.begin() + static_cast<ptrdiff_t>(*place);
  if (ban == bans_.end()) throw ApiError(404, "there is no such ban");
  // Nodes that were cut off from each other may each have made this ban, and no copy may stay in force.
  for (const BanRecord& one : bans_) {
    if (has_same_target(one, *ban)) lifted_.add(one.id);
  }
  StoreChanges changes{.audit = {{who, "unban", {}, describe(*ban)}}};
  remove_lifted(changes);
  enforce(/*has_new_bans=*/false);
  store_.write(changes);
}

void BanManager::merge(const std::vector<BanRecord>& bans, const std::vector<std::string>& lifted) {
  StoreChanges changes;
  bool has_new_lifts = false;
  for (const std::string& record : lifted) has_new_lifts = lifted_.add(record) || has_new_lifts;
  if (has_new_lifts) remove_lifted(changes);
  std::set<std::string_view> known;
  for (const BanRecord& ban : bans_) known.insert(ban.id);
  // Allow twice the limit, because nodes that were cut off from each other may each have reached it.
  for (const BanRecord& ban : bans) {
    if (known.size() < 2 * kMaxBans && !lifted_.contains(ban.id) && known.insert(ban.id).second)
      changes.bans.push_back(ban);
  }
  if (changes.bans.empty() && !has_new_lifts) return;
  std::ranges::sort(changes.bans, {}, &BanRecord::at);
  bans_.insert(bans_.end(), changes.bans.begin(), changes.bans.end());
  enforce(/*has_new_bans=*/!changes.bans.empty());
  store_.write(changes);
}

void BanManager::remove_lifted(StoreChanges& changes) {
  std::erase_if(bans_, [&](const BanRecord& ban) {
    const bool is_lifted = lifted_.contains(ban.id);
    if (is_lifted) changes.removed_bans.push_back(ban.id);
    return is_lifted;
  });
  changes.lifted_bans = lifted_.records();
}

void BanManager::enforce(bool has_new_bans) {
  ++revision_;
  server::BanList::Entries entries;
  for (const BanRecord& ban : bans_) {
    if (const auto range = link::AddressRange::parse(ban.ip)) entries.add(*range);
    if (!ban.mac.empty()) entries.macs.insert(ban.mac);
  }
  server::BanList& list = context_.server.bans();
  list.replace(std::move(entries));
  if (!has_new_bans) return;
  context_.call([&] {
    context_.server.dismiss([&](auto, const auto& one) { return one.address && list.has(*one.address); });
    for (const auto& game : context_.games) game->enforce_bans();
  });
}

}  // namespace relan::admin
