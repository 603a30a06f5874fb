#include "core/paths/frames.h"

namespace relan::paths {
namespace {

constexpr uint8_t kDataFrame = 1;
constexpr uint8_t kAckFrame = 2;

static_assert(AckFrame::kSize + DataFrame::kHeaderSize + kFragmentSize <= kMaxPacketFrames);

bool is_valid(const DataFrame& frame) {
  if (frame.fragment >= frame.fragments || frame.fragments > kMaxFragments) return false;
  if (frame.fragment + 1 < frame.fragments) return frame.data.size() == kFragmentSize;
  return frame.fragments == 1 || frame.data.size() <= kFragmentSize;
}

}  // namespace

Writer<DataFrame::kHeaderSize> DataFrame::header(size_t size) const {
  require(size <= UINT16_MAX);
  Writer<kHeaderSize> out;
  return out.u8(kDataFrame).u32(number).u8(fragment).u8(fragments).u16(static_cast<uint16_t>(size));
}

Writer<AckFrame::kSize> AckFrame::encode() const {
  const auto milliseconds = std::min<int64_t>(delay / std::chrono::milliseconds(1), UINT16_MAX);
  return Writer<kSize>().u8(kAckFrame).u64(highest).u64(received).u16(static_cast<uint16_t>(milliseconds));
}

std::optional<Frame> read_frame(Reader& reader) {
  const uint8_t type = reader.u8();
  if (type == kDataFrame) {
    const DataFrame frame{reader.u32(), reader.u8(), reader.u8(), reader.bytes(reader.u16())};
    if (reader.ok() && is_valid(frame)) return frame;
  } else if (type == kAckFrame) {
    const AckFrame frame{reader.u64(), reader.u64(), std::chrono::milliseconds(reader.u16())};
    if (reader.ok()) return frame;
  }
  return std::nullopt;
}

}  // namespace relan::paths
