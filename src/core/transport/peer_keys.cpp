#include "core/transport/peer_keys.h"

#include "core/crypto/noise.h"

namespace relan::transport {
namespace {

using paths::SealedType;

constexpr size_t kSharedKeysSize = 4 * crypto::kKeySize;

// The prologue has both indexes, so that the relay cannot show one member to its peers at another address.
crypto::NoiseHandshake begin_handshake(const PeerKeys::Self& self, room::Index peer,
                                       crypto::NoiseHandshake::Options options) {
  Writer<32> prologue;
  prologue.bytes(bytes_of("relan peer 1"));
  options.prologue =
      (options.initiator ? prologue.u8(self.index).u8(peer) : prologue.u8(peer).u8(self.index)).view();
  options.pattern = crypto::NoiseHandshake::Pattern::kKpsk0;
  options.s = self.prekey;
  options.psk = self.psk;
  return crypto::NoiseHandshake(options);
}

}  // namespace

std::optional<Bytes> PeerKeys::write_handshake(const Self& self, const crypto::Key& ephemeral,
                                               const SharedKeys& shared) {
  auto handshake =
      begin_handshake(self, index_, {.initiator = true, .e = crypto::KeyPair::of(ephemeral), .rs = prekey_});
  crypto::Secret<kSharedKeysSize> payload;
  uint8_t* end = payload.data();
  for (const BroadcastKeys& keys : shared)
    end = std::ranges::copy(keys.previous, std::ranges::copy(keys.current, end).out).out;
  auto message = handshake.write(payload);
  if (!message) return std::nullopt;
  send_key_ = handshake.split().to_responder;
  Writer<1 + kReceiverIdSize> header;
  header.u8(static_cast<uint8_t>(SealedType::kHandshake)).bytes(ByteView(prekey_).first(kReceiverIdSize));
  message->insert(message->begin(), header.view().begin(), header.view().end());
  return message;
}

bool PeerKeys::is_for(const Self& self, ByteView message) {
  return std::ranges::equal(Reader(message.subspan(1)).bytes(kReceiverIdSize),
                            ByteView(self.prekey.public_key).first(kReceiverIdSize));
}

bool PeerKeys::read_handshake(const Self& self, ByteView message) {
  if (!is_for(self, message) || attempts_ == kMaxAttempts) return false;
  ++attempts_;
  auto handshake = begin_handshake(self, index_, {.rs = prekey_});
  auto payload = handshake.read(message.subspan(1 + kReceiverIdSize));
  if (!payload || payload->size() < kSharedKeysSize) return false;
  Reader reader(*payload);
  const auto read_key = [&] { return crypto::Key(reader.bytes(crypto::kKeySize)); };
  for (BroadcastReceiver& receiver : broadcasts_)
    receiver = BroadcastReceiver({read_key(), read_key()}, !was_here_);
  crypto::wipe(*payload);
  receive_key_ = handshake.split().to_responder;
  return true;
}

bool PeerKeys::is_unicast(SealedType type) { return std::ranges::count(kUnicastTypes, type) > 0; }

ByteView PeerKeys::seal(SealedType type, Parts plain, ByteQueue& buffer) {
  return paths::seal(send_key_, {type, counters_of(type).sent++}, plain, buffer);
}

Opened PeerKeys::open(ByteView message, ByteQueue& buffer) {
  const auto header = paths::SealedHeader::of(message);
  if (header.type == SealedType::kOrderedBroadcast) return broadcasts_[0].open(message, buffer);
  if (header.type == SealedType::kBulkBroadcast) return broadcasts_[1].open(message, buffer);
  if (!paths::open(receive_key_.value(), message, buffer)) return Opened::kForged;
  uint64_t& expected = counters_of(header.type).received;
  if (header.counter != expected) return header.counter < expected ? Opened::kReplayed : Opened::kAfterGap;
  ++expected;
  if (header.type != SealedType::kOrderedKey && header.type != SealedType::kBulkKey) return Opened::kAccepted;
  if (buffer.size() < crypto::kKeySize) return Opened::kForged;
  broadcasts_[header.type == SealedType::kBulkKey ? 1 : 0].replace_key(crypto::Key(buffer.view()));
  buffer.clear();
  crypto::wipe(buffer.extend(crypto::kKeySize));  // the same bytes that held the key
  return Opened::kNewKey;
}

PeerKeys::Counters& PeerKeys::counters_of(SealedType type) {
  return counters_.at(static_cast<size_t>(std::ranges::find(kUnicastTypes, type) - kUnicastTypes.begin()));
}

}  // namespace relan::transport
