#include "apps/relay/server/share_pool.h"

namespace relan::server {

SharePool::Claim::~Claim() {
  const std::scoped_lock lock(pool_.mutex_);
  if (!is_revoked_) pool_.remove(*this);
}

void SharePool::Claim::on_revoked(os::TaskQueue& tasks, std::function<void()> release) {
  const std::scoped_lock lock(pool_.mutex_);
  tasks_ = &tasks;
  release_ = std::make_shared<std::function<void()>>(std::move(release));
  if (is_revoked_) post_release();
}

void SharePool::Claim::disown() {
  const std::scoped_lock lock(pool_.mutex_);
  release_.reset();
}

void SharePool::Claim::try_move_to(const ShareKey& address) {
  const std::scoped_lock lock(pool_.mutex_);
  if (is_revoked_ || address == address_ || pool_.claims_of(address).size() >= pool_.share_.most) return;
  pool_.remove(*this);
  address_ = address;
  pool_.add(*this);
}

void SharePool::Claim::post_release() const {
  if (!release_) return;
  tasks_->post([weak = std::weak_ptr(release_)] {
    if (const auto release = weak.lock()) (*release)();
  });
}

SharePool::Result SharePool::claim(const ShareKey& address) {
  const std::scoped_lock lock(mutex_);
  const Verdict verdict = decide(address);
  if (verdict != Verdict::kGranted) {
    Claim* revoked = choose_revoked(address, verdict);
    if (revoked == nullptr) return {verdict, nullptr};
    remove(*revoked);
    revoked->is_revoked_ = true;
    revoked->post_release();
  }
  auto claim = std::make_unique<Claim>(*this, address);
  add(*claim);
  return {verdict, std::move(claim)};
}

ShareClaim SharePool::claim_beyond_limits(const ShareKey& address) {
  const std::scoped_lock lock(mutex_);
  auto claim = std::make_unique<Claim>(*this, address);
  add(*claim);
  return claim;
}

SharePool::Verdict SharePool::check(const ShareKey& address) const {
  const std::scoped_lock lock(mutex_);
  return decide(address);
}

size_t SharePool::size() const {
  const std::scoped_lock lock(mutex_);
  return all_.size();
}

const SharePool::Claims& SharePool::claims_of(const ShareKey& address) const {
  static const Claims kNone;
  const auto found = address ? by_address_.find(*address) : by_address_.end();
  return found == by_address_.end() ? kNone : found->second;
}

// Returns an empty list if no address holds more than is guaranteed.
const SharePool::Claims& SharePool::heaviest() const {
  const auto found = std::ranges::max_element(heavy_, {}, &Claims::size);
  return found == heavy_.end() ? claims_of(std::nullopt) : **found;
}

SharePool::Verdict SharePool::decide(const ShareKey& address) const {
  return share_.decide(all_.size(), claims_of(address).size(),
                       all_.size() < share_.total ? 0 : heaviest().size());
}

SharePool::Claim* SharePool::choose_revoked(const ShareKey& address, Verdict verdict) const {
  if (kind_ == Kind::kKept) return verdict == Verdict::kTakeFromHeaviest ? heaviest().back() : nullptr;
  if (verdict == Verdict::kOverShare) return claims_of(address).front();
  return (heavy_.empty() ? all_ : heaviest()).front();
}

void SharePool::add(Claim& claim) {
  claim.in_all_ = all_.insert(all_.end(), &claim);
  if (!claim.address_) return;
  Claims& own = by_address_[*claim.address_];
  claim.in_address_ = own.insert(own.end(), &claim);
  if (own.size() > share_.guaranteed) heavy_.insert(&own);
}

void SharePool::remove(Claim& claim) {
  all_.erase(claim.in_all_);
  if (!claim.address_) return;
  const auto own = by_address_.find(*claim.address_);
  own->second.erase(claim.in_address_);
  if (own->second.size() <= share_.guaranteed) heavy_.erase(&own->second);
  if (own->second.empty()) by_address_.erase(own);
}

}  // namespace relan::server
