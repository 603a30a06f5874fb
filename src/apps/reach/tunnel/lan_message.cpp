#include "apps/reach/tunnel/lan_message.h"

#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::tunnel {
namespace {

constexpr uint8_t kLanMessageVersion = 1;

}  // namespace

std::optional<LanMessage> LanMessage::decode(const room::RoomSecret& secret, ByteView packet) {
  Reader reader(packet);
  reader.u8();
  const LanMessage message{reader.u64(), reader.u64(), reader.u16()};
  return crypto::equal(message.encode(secret), packet) ? std::optional(message) : std::nullopt;
}

Bytes LanMessage::encode(const room::RoomSecret& secret) const {
  Writer<64> out;
  out.u8(kLanMessageVersion).u64(nonce).u64(rank).u16(port);
  const crypto::Key tag = crypto::derive(secret.bytes(), "relan lan search", {out.view()});
  out.bytes(ByteView(tag).first(crypto::kTagSize));
  return {out.view().begin(), out.view().end()};
}

}  // namespace relan::tunnel
