#include "core/migration/messages.h"

#include "core/room/payloads.h"

namespace relan::migration {
namespace {

using Out = Writer<1024>;

constexpr uint8_t kMayHost = 0x01;
constexpr uint8_t kRunsRelay = 0x02;

// A rank of zero stands for no relay.
void write_relay(Out& out, const std::optional<RelayInfo>& relay) {
  out.u64(relay ? relay->rank : 0);
  if (!relay || relay->rank == 0) return;
  out.u8(static_cast<uint8_t>(relay->addresses.size()));
  for (const IpEndpoint& address : relay->addresses) out.bytes(address.encode().view());
}

bool read_relay(Reader& reader, std::optional<RelayInfo>& relay) {
  const uint64_t rank = reader.u64();
  if (rank == 0) return true;
  const size_t count = reader.u8();
  if (rank > RelayInfo::kMaxRank || count > RelayInfo::kMaxAddresses) return false;
  relay = {rank};
  while (relay->addresses.size() < count) relay->addresses.push_back(IpEndpoint::read(reader));
  return true;
}

void write_fields(Out& out, const Greeting& greeting) {
  const Profile& profile = greeting.profile;
  out.u64(greeting.nonce).u64(greeting.peer_nonce).u64(profile.player).u64(profile.reserved);
  out.u8((profile.may_host ? kMayHost : 0) | (profile.runs_relay ? kRunsRelay : 0));
  write_relay(out, profile.relay);
  out.u8(profile.label ? static_cast<uint8_t>(profile.label->name.size()) : 0);
  if (profile.label) out.bytes(bytes_of(profile.label->name)).bytes(profile.label->id);
}

void write_fields(Out& out, const Rewind& rewind) { out.u64(rewind.first); }
void write_fields(Out& out, const Receipt& receipt) { out.u64(receipt.counts[0]).u64(receipt.counts[1]); }

void write_fields(Out& out, const Redirect& redirect) {
  write_relay(out, redirect.relay);
  out.u16(static_cast<uint16_t>(redirect.invite.size())).bytes(bytes_of(redirect.invite));
  out.u8(static_cast<uint8_t>(redirect.members.size())).bytes(redirect.members);
}

// A member without this protocol would count a shorter payload as a malformed LAN frame.
void write_fields(Out& out, const Removal& /*removal*/) { out.u64(0); }

std::optional<Message> read_greeting(Reader& reader) {
  Greeting greeting{reader.u64(), reader.u64(), {.player = reader.u64(), .reserved = reader.u64()}};
  Profile& profile = greeting.profile;
  const uint8_t flags = reader.u8();
  profile.may_host = (flags & kMayHost) != 0;
  profile.runs_relay = (flags & kRunsRelay) != 0;
  if (greeting.nonce == 0 || !read_relay(reader, profile.relay)) return std::nullopt;
  const std::string_view name = text_of(reader.bytes(reader.u8()));
  if (name.size() > RoomLabel::kMaxName) return std::nullopt;
  if (!name.empty()) profile.label = {reader.array<sizeof(RoomLabel::id)>(), std::string(name)};
  return greeting;
}

std::optional<Message> read_redirect(Reader& reader) {
  Redirect redirect;
  if (!read_relay(reader, redirect.relay)) return std::nullopt;
  redirect.invite = text_of(reader.bytes(reader.u16()));
  const ByteView members = reader.bytes(reader.u8());
  redirect.members.assign(members.begin(), members.end());
  if (redirect.invite.size() > Redirect::kMaxInvite) return std::nullopt;
  return redirect;
}

// The type on the wire is the position in Message.
std::optional<Message> read_fields(uint8_t type, Reader& reader) {
  switch (type) {
    case 0: return read_greeting(reader);
    case 1: return Rewind{reader.u64()};
    case 2: return Receipt{{reader.u64(), reader.u64()}};
    case 3: return read_redirect(reader);
    case 4: return Removal{};
    default: return std::nullopt;
  }
}

}  // namespace

Bytes encode(const Message& message) {
  Out out;
  out.u8(room::payload::kMigration).u8(static_cast<uint8_t>(message.index()));
  std::visit([&](const auto& fields) { write_fields(out, fields); }, message);
  return {out.view().begin(), out.view().end()};
}

bool is_message(ByteView payload) { return Reader(payload).u8() == room::payload::kMigration; }

std::optional<Message> parse(ByteView payload) {
  if (!is_message(payload)) return std::nullopt;
  Reader reader(payload.subspan(1));
  auto message = read_fields(reader.u8(), reader);
  return reader.ok() ? std::move(message) : std::nullopt;
}

}  // namespace relan::migration
