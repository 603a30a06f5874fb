#include "core/room/udp_relay.h"

namespace relan::room {
namespace {

// Minimum rate-limit cost of a packet in bytes. Each packet takes two system calls, whatever its size.
constexpr size_t kMinPacketCost = 512;
// Short, because the other members' packets wait in the socket behind a burst.
constexpr Duration kAddressPacketBurst = std::chrono::milliseconds(50);

bool try_spend(RateLimit& limit, size_t bytes, size_t rate, Duration burst, Time now) {
  return rate == 0 ||
         limit.try_spend(Duration(std::max(bytes, kMinPacketCost) * 1'000'000ULL / rate), burst, now);
}

}  // namespace

void UdpRelay::add(const UdpMember& member) {
  const auto [place, is_new] = by_id_.try_emplace(member.id, Entry{member});
  Entry& entry = place->second;
  by_place_[place_of(member.room, member.index)] = &entry;
  if (!is_new || !member.address) return;
  entry.address = &addresses_[*member.address];
  ++entry.address->members;
}

void UdpRelay::remove(uint64_t id) {
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) return;
  const UdpMember& member = found->second.member;
  if (member.address && --found->second.address->members == 0) addresses_.erase(*member.address);
  by_place_.erase(place_of(member.room, member.index));
  by_id_.erase(found);
}

std::optional<UdpRelay::Output> UdpRelay::handle_packet(const Flow& flow, ByteView packet, Time now) {
  const auto type = static_cast<UdpType>(Reader(packet).u8());
  const bool is_bind = type == UdpType::kBind && packet.size() >= kBindSize;
  const bool is_forward = type == UdpType::kForward && packet.size() > kUdpRequestHeader + crypto::kTagSize;
  if ((!is_bind && !is_forward) || packet.size() > kMaxUdpPacket) return drop(Drop::kMalformedPacket);
  Entry* entry = authenticate(packet, now);
  if (entry == nullptr) return std::nullopt;
  return is_bind ? handle_bind(*entry, flow, packet) : handle_forward(*entry, packet);
}

// Returns the sender, or counts a drop and returns null.
UdpRelay::Entry* UdpRelay::authenticate(ByteView packet, Time now) {
  Reader reader(packet.subspan(1));
  const auto found = by_id_.find(reader.u64());
  const uint64_t counter = reader.u64();
  if (found == by_id_.end()) {
    drop(Drop::kUnknownSender);
  } else if (counter >> 63 != 0 || !crypto::open(found->second.member.keys.to_relay, counter,
                                                 packet.first(packet.size() - crypto::kTagSize),
                                                 packet.last(crypto::kTagSize), {})) {
    drop(Drop::kForged);
  } else if (!found->second.counters.accept(counter)) {
    drop(Drop::kReplayed);
  } else if (Address* address = found->second.address;
             !try_spend(found->second.rate, packet.size(), max_rate_, std::chrono::seconds(1), now) ||
             (address != nullptr &&
              !try_spend(address->rate, packet.size(), address_rate_, kAddressPacketBurst, now))) {
    drop(Drop::kUdpRate);
  } else {
    return &found->second;
  }
  return nullptr;
}

// The cookie proves that the member receives at the packet's source address. Without that proof, a member
// could forge the address, and have the relay send the room's packets to a victim.
std::optional<UdpRelay::Output> UdpRelay::handle_bind(Entry& entry, const Flow& flow, ByteView packet) {
  Reader reader(packet.subspan(1));
  const ByteView id = reader.bytes(8);
  const uint64_t counter = reader.u64();
  const crypto::Key mac = crypto::derive(cookie_key_, "", {id, flow.remote.encode().view()});
  const ByteView cookie = ByteView(mac).first(8);
  if (crypto::equal(reader.bytes(8), cookie)) entry.bound = flow;

  Writer<kAddressSize> answer;
  answer.u8(static_cast<uint8_t>(UdpType::kAddress)).u64(counter);
  const size_t header = answer.size();
  answer.bytes(flow.remote.encode().view()).bytes(cookie);
  answer.u8(entry.bound && entry.bound->remote == flow.remote ? 1 : 0);
  std::ranges::copy(answer.view(), output_.begin());
  const MutableBytes output = MutableBytes(output_).first(kAddressSize);
  // The replay window accepts each counter once, so the nonce is unique.
  crypto::seal(entry.member.keys.to_client, counter, {}, output.subspan(header));
  return Output{flow, output};
}

std::optional<UdpRelay::Output> UdpRelay::handle_forward(const Entry& from, ByteView packet) {
  Reader reader(packet.subspan(kUdpRequestHeader, packet.size() - kUdpRequestHeader - crypto::kTagSize));
  const auto to = by_place_.find(place_of(from.member.room, reader.u8()));
  if (to == by_place_.end() || to->second == &from || !to->second->bound) return drop(Drop::kNoSuchMember);
  const ByteView message = reader.rest();
  output_[0] = static_cast<uint8_t>(UdpType::kForwarded);
  output_[1] = from.member.index;
  std::ranges::copy(message, output_.begin() + 2);
  return Output{*to->second->bound, ByteView(output_).first(2 + message.size())};
}

std::nullopt_t UdpRelay::drop(Drop reason) {
  drops_.add(reason);
  return std::nullopt;
}

}  // namespace relan::room
