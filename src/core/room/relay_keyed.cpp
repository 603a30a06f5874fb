// The parts of Relay that admit a client to a keyed room.
#include "core/room/relay.h"

namespace relan::room {

void Relay::challenge(RelayConnection& link, const crypto::PublicKey& room_key, Time now) {
  if (!link.standby_->request.extended)
    return close(link, websocket::CloseCode::kPolicy, Drop::kNoProof, now);
  crypto::Key ephemeral;
  for (size_t i = 0; i < ephemeral.size(); i += sizeof(uint64_t))
    std::ranges::copy(Writer<8>().u64(random_()).view(), ephemeral.data() + i);
  link.standby_->challenge = std::make_unique<JoinChallenge>(room_key, ephemeral);
  send_control(link, websocket::Opcode::kBinary, link.standby_->challenge->message());
}

void Relay::handle_proof(RelayConnection& link, ByteView message, Time now) {
  constexpr size_t kProofCost = 32 * kKiB;  // for the key exchange and the signature
  charge_address(*link.account_, kProofCost, now);
  RelayConnection::Standby& standby = *link.standby_;
  standby.client = std::exchange(standby.challenge, nullptr)->verify(message);
  if (!standby.client) return close(link, websocket::CloseCode::kPolicy, Drop::kNoProof, now);
  // The request is copied, because adding the member destroys `standby`.
  if (const JoinRequest request = standby.request; !request.resume)
    add_member(link, *standby.room, request, std::nullopt, now);
}

// A new member accepts a prekey only once, so a copy at a lower index would hide the prekey's owner.
bool Relay::offers_a_members_prekey(const RelayConnection& link) {
  if (!link.standby_ || !link.standby_->client) return false;
  return std::ranges::any_of(link.standby_->room->members, [&](const auto& member) {
    return member->keys->prekey == link.standby_->client->prekey;
  });
}

// A client that has crashed, or has been on another relay, has no ticket for the place that is held for it.
void Relay::release_own_seat(const RelayConnection& link, Index seat, Time now) {
  if (!link.standby_ || !link.standby_->client) return;
  for (const auto& member : link.standby_->room->members) {
    if (member->info.index == seat && member->info.away &&
        member->keys->client_key == link.standby_->client->client_key)
      return evict(*member, websocket::CloseCode::kNormal, std::nullopt, now);
  }
}

void Relay::add_keys(MemberState& member, const RelayConnection& link) {
  const ProvenClient& client = link.standby_->client.value();
  member.keys = std::make_unique<MemberKeys>(MemberKeys{client.client_key, client.prekey, random_()});
  if (udp_)
    udp_->add(
        {member.keys->udp_id, member.room->epoch, member.info.index, client.udp_keys, link.account_->key});
}

Welcome::Keyed Relay::keyed_welcome(const MemberState& member,
                                    const std::vector<const MemberState*>& listed) const {
  Welcome::Keyed keyed;
  for (const MemberState* other : listed) keyed.prekeys.push_back(other->keys->prekey);
  if (udp_) keyed.udp = {member.keys->udp_id, udp_->advertised};
  return keyed;
}

}  // namespace relan::room
