#include "apps/reach/dht/record.h"

#include <tuple>

#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::dht {
namespace {

constexpr uint8_t kVersion = 1;
constexpr size_t kHeaderSize = 1 + 16;
constexpr size_t kMaxPlain = (1 + kMaxGuestEntries) * (17 + kMaxEntryPayload);
constexpr uint64_t kMaxSeq = uint64_t{1} << 62;
static_assert(kHeaderSize + kMaxPlain + crypto::kTagSize <= 996, "BEP 44 allows 1000 bytes, bencoded");

}  // namespace

Bytes encode_entries(const std::vector<RecordEntry>& entries) {
  Writer<kMaxPlain> out;
  for (const RecordEntry& entry : entries) {
    out.u32(entry.id).u64(entry.stamp).u32(entry.serial);
    out.u8(static_cast<uint8_t>(entry.payload.size())).bytes(entry.payload);
  }
  return {out.view().begin(), out.view().end()};
}

std::optional<std::vector<RecordEntry>> parse_entries(ByteView plain) {
  std::vector<RecordEntry> entries;
  for (Reader reader(plain); reader.remaining() > 0;) {
    RecordEntry entry{reader.u32(), reader.u64(), reader.u32()};
    const ByteView payload = reader.bytes(reader.u8());
    if (!reader.ok() || payload.size() > kMaxEntryPayload || entries.size() > kMaxGuestEntries) return {};
    entry.payload = Bytes(payload.begin(), payload.end());
    entries.push_back(std::move(entry));
  }
  return entries;
}

Record::Record(const crypto::Key& key, uint32_t own_id, crypto::RandomBytes random, Drops& drops)
    : signer_(crypto::derive(key, "relan dht signing key")),
      sealing_key_(crypto::derive(key, "relan dht sealing key")),
      random_(std::move(random)),
      drops_(drops),
      own_{.id = own_id} {}

void Record::publish(ByteView payload) {
  require(payload.size() <= kMaxEntryPayload);
  own_ = {own_.id, 0, random_number(), Bytes(payload.begin(), payload.end())};
  stamps_left_ = kMaxGuestStamps;
}

std::optional<uint64_t> Record::merge(const Item& item) {
  const bool is_ours = item_.seq != 0 && item == item_;
  if (!is_ours && !crypto::verify(public_key(), bytes_of(item.signed_text()), item.signature)) {
    drops_.add(Drop::kForgedItem);
    return std::nullopt;
  }
  const auto entries = unseal(item.value);
  if (item.seq < kMaxSeq) max_seq_ = std::max(max_seq_, item.seq);
  if (!entries || item.seq >= kMaxSeq) {
    drops_.add(Drop::kUnreadableItem);
    return 0;
  }
  uint64_t own_stamp = 0;
  for (const RecordEntry& entry : *entries) {
    if (entry.stamp > item.seq) continue;
    if (entry == own_) own_stamp = entry.stamp;
    if (entry.id != own_.id) report(entry);
    if (entry.id == own_.id && is_listed() && entry.stamp > own_.stamp) queue(entry);
    insert(entry);
  }
  return own_stamp;
}

std::optional<RecordEntry> Record::poll() {
  if (unread_.empty()) return std::nullopt;
  RecordEntry entry = std::move(unread_.front());
  unread_.pop_front();
  return entry;
}

bool Record::has_entry_to_store() const { return stamps_left_ > 0 || is_listed(); }

const Item& Record::item_above(uint64_t held) {
  if (item_.seq > held && is_listed()) return item_;
  // The random low bits make it unlikely that two writers choose one seq.
  max_seq_ = ((max_seq_ >> 16) + 1) << 16 | (random_number() & 0xFFFF);
  if (!is_listed()) {
    if (own_.id != kHostEntry) --stamps_left_;
    own_.stamp = max_seq_;
    insert(own_);
  }
  const Bytes plain = encode_entries(entries_);
  item_ = {max_seq_, Bytes(kHeaderSize + plain.size() + crypto::kTagSize)};
  const MutableBytes value(item_.value);
  value[0] = kVersion;
  random_(value.subspan(1, kHeaderSize - 1));
  std::ranges::copy(plain, value.subspan(kHeaderSize).begin());
  crypto::seal(value_key(value.first(kHeaderSize)), 0, {}, value.subspan(kHeaderSize));
  item_.signature = signer_.sign(bytes_of(item_.signed_text()));
  return item_;
}

bool Record::is_listed() const {
  return own_.stamp != 0 && std::ranges::find(entries_, own_) != entries_.end();
}

// Each value has a key of its own, because the writers cannot share a counter for the cipher's nonce.
crypto::Key Record::value_key(ByteView header) const {
  return crypto::derive(sealing_key_, "relan dht value", {header});
}

std::optional<std::vector<RecordEntry>> Record::unseal(ByteView value) const {
  Reader reader(value);
  const ByteView header = reader.bytes(kHeaderSize);
  if (reader.remaining() < crypto::kTagSize || header[0] != kVersion) return std::nullopt;
  Bytes plain(reader.remaining() - crypto::kTagSize);
  if (!crypto::open(value_key(header), 0, {}, reader.rest(), plain)) return std::nullopt;
  return parse_entries(plain);
}

uint32_t Record::random_number() const {
  std::array<uint8_t, 4> bytes{};
  random_(bytes);
  return Reader(bytes).u32();
}

void Record::insert(const RecordEntry& entry) {
  const auto old = std::ranges::find(entries_, entry.id, &RecordEntry::id);
  if (old != entries_.end()) {
    if (old->stamp >= entry.stamp) return;
    entries_.erase(old);
  }
  const auto rank = [](const RecordEntry& of) { return std::tuple(of.id == kHostEntry, of.stamp, of.id); };
  entries_.insert(std::ranges::lower_bound(entries_, rank(entry), std::greater(), rank), entry);
  if (entries_.size() > kMaxGuestEntries + (entries_[0].id == kHostEntry ? 1 : 0)) entries_.pop_back();
  item_.seq = 0;
}

void Record::queue(const RecordEntry& entry) {
  unread_.push_back(entry);
  if (unread_.size() <= kMaxUnread) return;
  drops_.add(Drop::kEntryBacklog);
  unread_.pop_front();
}

void Record::report(const RecordEntry& entry) {
  const auto old = seen_.find(entry.id);
  const bool is_known = old != seen_.end();
  if (entry.stamp <= (is_known ? old->second.stamp : entry.id == kHostEntry ? 0 : forgotten_)) return;
  if (!is_known || old->second.serial != entry.serial) queue(entry);
  seen_[entry.id] = {entry.stamp, entry.serial};
  if (seen_.size() > kMaxSeen) {
    const auto oldest = std::ranges::min_element(seen_.upper_bound(kHostEntry), seen_.end(), {},
                                                 [](const auto& seen) { return seen.second.stamp; });
    forgotten_ = std::max(forgotten_, oldest->second.stamp);
    seen_.erase(oldest);
  }
}

}  // namespace relan::dht
