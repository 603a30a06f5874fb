#include "core/lan/frame.h"

#include "core/bytes/reader.h"

namespace relan::lan {

Head encode(const Header& header) {
  Head head;
  head.u32(header.destination.value).u16(header.destination_port).u16(header.source_port);
  head.u8(static_cast<uint8_t>(header.kind));
  return head;
}

std::optional<Frame> parse_frame(ByteView payload) {
  Reader reader(payload);
  const Frame frame{.header = {.destination = {reader.u32()},
                               .destination_port = reader.u16(),
                               .source_port = reader.u16(),
                               .kind = static_cast<Kind>(reader.u8())},
                    .data = reader.rest()};
  if (!reader.ok() || frame.data.size() > kMaxFrameData) return std::nullopt;
  return frame;
}

}  // namespace relan::lan
