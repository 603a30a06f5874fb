#include "apps/reach/tunnel/puncher.h"

namespace relan::tunnel {
namespace {

constexpr uint32_t kLowestPort = 1024;
constexpr uint32_t kPortCount = 65536 - kLowestPort;
// Coprime with kPortCount, so no port is guessed twice, and close to the golden ratio of kPortCount, so the
// guesses soon hit a NAT that gives out neighbouring ports.
constexpr uint32_t kPortStride = 39871;

}  // namespace

Puncher::Puncher(const Contact& own, const Contact& peer, uint32_t seed, Time now)
    : known_(peer.fixed), next_known_(now), seed_(seed % kPortCount), end_(now + kDuration) {
  const auto add = [this](const std::optional<IpEndpoint>& address) {
    if (address && std::ranges::count(known_, *address) == 0) known_.push_back(*address);
  };
  add(peer.mapped);
  if (own.ipv6) add(peer.ipv6);
  // A private address is of use only behind our own router.
  if (const auto address = peer.public_ip(); address && own.is_seen_at(*address)) add(peer.lan);

  if (!own.fixed.empty()) scanned_ = peer.varying;
  if (own.varying) spare_targets_ = peer.fixed;
  const bool is_needed =
      (own.is_symmetric() || peer.is_symmetric()) && !own.mapped && !peer.mapped && !(own.ipv6 && peer.ipv6);
  if (scanned_ || uses_spares()) next_guess_ = now + (is_needed ? kGuessAfter : kGuessLateAfter);
}

std::optional<Path> Puncher::poll_known(Time now) {
  if (now < next_known_ || has_ended(now)) return std::nullopt;
  if (position_ < known_.size()) return Path{0, known_[position_++]};
  position_ = 0;
  next_known_ = now + interval_;
  interval_ = std::min(2 * interval_, kLastInterval);
  return std::nullopt;
}

std::optional<Path> Puncher::poll_guess(Time now) {
  if (now < next_guess_ || has_ended(now)) return std::nullopt;
  next_guess_ = std::max(next_guess_, now - kMaxGuessBurst) + kGuessInterval;
  // Lying nodes can make both ends look symmetric as well as fixed. The two methods then take turns.
  const bool takes_turns = scanned_ && uses_spares();
  const bool scans = takes_turns ? guesses_ % 2 == 0 : scanned_.has_value();
  const uint32_t count = guesses_++ / (takes_turns ? 2 : 1);
  if (scans)
    return Path{
        0, {scanned_->ip, static_cast<uint16_t>(kLowestPort + (seed_ + count * kPortStride) % kPortCount)}};
  return Path{static_cast<uint16_t>(1 + count % kSpareSockets),
              spare_targets_[count / kSpareSockets % spare_targets_.size()]};
}

}  // namespace relan::tunnel
