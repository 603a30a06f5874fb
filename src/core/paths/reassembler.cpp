#include "core/paths/reassembler.h"

namespace relan::paths {

std::optional<ByteView> Reassembler::handle(const DataFrame& frame, room::Drops& drops) {
  // Extend the frame's 32-bit number to the nearest 64-bit number.
  const uint64_t newest = delivered_.end();
  const uint64_t number = newest + static_cast<uint64_t>(static_cast<int32_t>(frame.number - newest));
  if (number >> 63 != 0 || delivered_.is_too_old(number)) {
    drops.add(room::Drop::kDatagramStale);
    return std::nullopt;
  }
  if (frame.fragments == 1) return delivered_.accept(number) ? std::optional(frame.data) : std::nullopt;
  if (delivered_.contains(number)) return std::nullopt;

  auto found = std::ranges::find(incomplete_, number, &Incomplete::number);
  if (found == incomplete_.end()) {
    if (incomplete_.size() == kMaxIncomplete) {
      incomplete_.erase(incomplete_.begin());
      drops.add(room::Drop::kFragmentLost);
    }
    incomplete_.push_back(
        {number, frame.fragments, (1U << frame.fragments) - 1, Bytes(frame.fragments * kFragmentSize)});
    found = incomplete_.end() - 1;
  }
  if (frame.fragments != found->fragments) drops.add(room::Drop::kMalformedPacket);
  if (frame.fragments != found->fragments || (found->missing >> frame.fragment & 1) == 0) return std::nullopt;
  const size_t offset = frame.fragment * kFragmentSize;
  std::ranges::copy(frame.data, found->data.data() + offset);
  if (frame.fragment + 1 == frame.fragments) found->data.resize(offset + frame.data.size());
  found->missing &= ~(1U << frame.fragment);
  if (found->missing != 0) return std::nullopt;
  completed_ = std::move(found->data);
  incomplete_.erase(found);
  delivered_.accept(number);
  return completed_;
}

}  // namespace relan::paths
