#include "apps/reach/tunnel/session.h"

#include <utility>

namespace relan::tunnel {
namespace {

constexpr size_t kDataHeader = kPacketHeader + sizeof(uint64_t);
static_assert(kDataHeader + 1 + sizeof(uint16_t) + Session::kMaxDatagram + crypto::kTagSize <=
              Session::kMaxPacket);
// In the first byte of the content: datagrams share the path.
constexpr uint8_t kYieldFlag = 0x80;
static_assert(quic::kMaxPacket <= Session::kMaxDatagram);

}  // namespace

Session::Session(const Setup& setup, Drops& drops, const Options& options, Time now)
    : setup_(setup),
      drops_(drops),
      id_(options.id),
      send_key_(options.is_host ? options.keys.to_initiator : options.keys.to_responder),
      receive_key_(options.is_host ? options.keys.to_responder : options.keys.to_initiator),
      path_(options.path),
      quic_(options.is_host ? quic::Connection::Role::kServer : quic::Connection::Role::kClient, setup.random,
            now),
      is_confirmed_(!options.is_host),
      last_received_(now) {}

std::optional<Session::Datagram> Session::handle_packet(const Path& path, ByteView packet, Time now) {
  const auto drop = [this](Drop reason) {
    drops_.add(reason);
    return std::nullopt;
  };
  if (packet.size() <= kDataHeader + crypto::kTagSize || packet.size() > kMaxPacket)
    return drop(Drop::kMalformed);
  const uint64_t counter = Reader(packet.subspan(kPacketHeader)).u64();
  const MutableBytes plain = MutableBytes(plain_).first(packet.size() - kDataHeader - crypto::kTagSize);
  if (counter >> 63 != 0 || !crypto::open(receive_key_, counter, {}, packet.subspan(kDataHeader), plain))
    return drop(Drop::kForged);
  if (!received_.accept(counter)) return drop(Drop::kReplayed);
  if (counter + 1 == received_.end()) path_ = path;
  is_confirmed_ = true;
  last_received_ = now;

  Reader reader(plain);
  const uint8_t first = reader.u8();
  const auto content = static_cast<Content>(first & ~kYieldFlag);
  if ((first & kYieldFlag) != 0) quic_.yield_to_datagrams(now);
  if (content == Content::kQuic) quic_.handle_packet(reader.rest(), now);
  if (content == Content::kClose) is_closed_ = true;
  if (content != Content::kDatagram) return std::nullopt;
  const Datagram datagram{reader.u16(), reader.rest()};
  return reader.ok() ? std::optional(datagram) : drop(Drop::kMalformed);
}

void Session::send_datagram(const Datagram& datagram, Time now) {
  if (datagram.data.size() > kMaxDatagram) return drops_.add(Drop::kMalformed);
  send(Content::kDatagram, {Writer<2>().u16(datagram.channel).view(), datagram.data}, now);
}

void Session::flush(Time now) {
  if (!is_confirmed_ || has_ended(now)) return;
  if (now < yields_until_) quic_.yield_to_datagrams(now);
  while (const auto packet = quic_.poll_packet(now)) send(Content::kQuic, {*packet}, now);
  if (now >= next_keep_alive_) send(Content::kKeepAlive, {}, now);
}

Time Session::next_deadline() const {
  const Time end = last_received_ + kTimeout;
  return is_confirmed_ ? std::min({end, next_keep_alive_, quic_.next_deadline()}) : end;
}

void Session::close(Time now) {
  if (is_confirmed_ && !std::exchange(is_closed_, true)) send(Content::kClose, {}, now);
}

void Session::send(Content content, Parts body, Time now) {
  Writer<kMaxPacket> writer;
  writer.u8(static_cast<uint8_t>(Type::kData)).u32(id_).u64(counter_);
  writer.u8(static_cast<uint8_t>(static_cast<uint8_t>(content) | (now < yields_until_ ? kYieldFlag : 0)));
  for (const ByteView part : body) writer.bytes(part);
  std::array<uint8_t, kMaxPacket> buffer{};
  std::ranges::copy(writer.view(), buffer.begin());
  const MutableBytes packet = MutableBytes(buffer).first(writer.size() + crypto::kTagSize);
  crypto::seal(send_key_, counter_++, {}, packet.subspan(kDataHeader));
  setup_.send(path_, packet);
  next_keep_alive_ = now + kKeepAlive;
}

}  // namespace relan::tunnel
