#include "apps/launcher/linux/packet_fragments.h"

#include <net/ethernet.h>
#include <netinet/in.h>

#include "core/bytes/reader.h"

namespace relan::launcher::packet {
namespace {

// Offsets in the frame.
constexpr size_t kLengthOffset = kEthernetSize + 4;
constexpr size_t kNextHeaderOffset = kEthernetSize + 6;
constexpr size_t kPayloadOffset = kEthernetSize + kIpv6Size;

constexpr uint16_t kMoreFragments = 1;
constexpr uint16_t kOffsetMask = 0xFFF8;

void append(Bytes& frame, ByteView bytes) { frame.insert(frame.end(), bytes.begin(), bytes.end()); }

void set_payload_length(Bytes& frame) {
  const auto length = Writer<2>().u16(static_cast<uint16_t>(frame.size() - kPayloadOffset));
  std::ranges::copy(length.view(), &frame.at(kLengthOffset));
}

}  // namespace

bool Reassembler::is_fragment(ByteView frame) {
  return frame.size() > kPayloadOffset && Reader(frame.subspan(2 * sizeof(Mac))).u16() == ETHERTYPE_IPV6 &&
         frame[kNextHeaderOffset] == IPPROTO_FRAGMENT;
}

std::optional<Bytes> Reassembler::add(ByteView fragment) {
  Reader reader(fragment);
  const ByteView headers = reader.bytes(kPayloadOffset);
  const uint8_t protocol = reader.u8();
  reader.skip(1);
  const uint16_t position = reader.u16();
  const uint32_t id = reader.u32();
  const ByteView data = reader.rest();
  const size_t offset = position & kOffsetMask;
  if (reader.ok() && offset == 0) {
    if (incomplete_.size() == kMaxIncomplete) {
      incomplete_.pop_back();
      drops_.add(Drop::kNotCarried);
    }
    incomplete_.push_front({id, Bytes(headers.begin(), headers.end())});
    incomplete_.front().frame[kNextHeaderOffset] = protocol;
  }
  const auto found = std::ranges::find(incomplete_, id, &Incomplete::id);
  if (!reader.ok() || found == incomplete_.end() || found->frame.size() != kPayloadOffset + offset ||
      offset + data.size() > UINT16_MAX) {
    drops_.add(Drop::kNotCarried);
    return std::nullopt;
  }
  append(found->frame, data);
  if ((position & kMoreFragments) != 0) return std::nullopt;
  Bytes frame = std::move(found->frame);
  incomplete_.erase(found);
  set_payload_length(frame);
  return frame;
}

std::array<Bytes, 2> split(ByteView head, ByteView data, uint32_t id) {
  constexpr uint16_t kFirstSize = 32 * kKiB;
  require(head.size() >= kPayloadOffset && head.size() + data.size() > kMaxFrame);
  const auto start = [&](uint16_t position) {
    Bytes frame(head.begin(), head.begin() + kPayloadOffset);
    frame[kNextHeaderOffset] = IPPROTO_FRAGMENT;
    append(frame, Writer<8>().u8(head[kNextHeaderOffset]).u8(0).u16(position).u32(id).view());
    return frame;
  };
  std::array<Bytes, 2> frames{start(kMoreFragments), start(kFirstSize)};
  const ByteView transport_header = head.subspan(kPayloadOffset);
  append(frames[0], transport_header);
  append(frames[0], data.first(kFirstSize - transport_header.size()));
  append(frames[1], data.subspan(kFirstSize - transport_header.size()));
  for (Bytes& frame : frames) set_payload_length(frame);
  return frames;
}

}  // namespace relan::launcher::packet
