// One participant's copy of the shared record: the merge of every version that the participant has read.
//
//   value = version:u8 nonce:16 sealed(entry...)
//   entry = id:u32 stamp:u64 serial:u32 size:u8 payload
#pragma once

#include <deque>
#include <map>

#include "apps/reach/dht/drops.h"
#include "apps/reach/dht/krpc.h"

namespace relan::dht {

inline constexpr uint32_t kHostEntry = 0;
inline constexpr size_t kMaxEntryPayload = 80;
inline constexpr size_t kMaxGuestEntries = 8;

struct RecordEntry {
  uint32_t id = 0;
  uint64_t stamp = 0;   // the seq at which the entry entered the record
  uint32_t serial = 0;  // random for each publish(), and kept when the entry gets a new stamp
  Bytes payload;

  friend bool operator==(const RecordEntry&, const RecordEntry&) = default;
};

Bytes encode_entries(const std::vector<RecordEntry>& entries);
std::optional<std::vector<RecordEntry>> parse_entries(ByteView plain);

class Record {
 public:
  static constexpr size_t kMaxSeen = 256;    // participants whose latest stamp is remembered
  static constexpr size_t kMaxUnread = 64;   // entries that wait for poll()
  static constexpr int kMaxGuestStamps = 4;  // for one publish(), after which a displaced guest gives up

  // `drops` must outlive the record.
  Record(const crypto::Key& key, uint32_t own_id, crypto::RandomBytes random, Drops& drops);

  [[nodiscard]] const crypto::PublicKey& public_key() const { return signer_.public_key(); }

  void publish(ByteView payload);
  // Merges an item from a node. Returns our entry's stamp in the item, 0 without our entry, or nullopt for a
  // forgery.
  std::optional<uint64_t> merge(const Item& item);
  std::optional<RecordEntry> poll();

  // Whether we have an entry that nodes should store.
  [[nodiscard]] bool has_entry_to_store() const;
  // Whether a result of merge() stands for our current entry.
  [[nodiscard]] bool is_current(uint64_t stamp) const { return stamp == own_.stamp && is_listed(); }
  // Returns the merged record with our entry, under a seq greater than `held`.
  const Item& item_above(uint64_t held);

 private:
  struct Seen {
    uint64_t stamp = 0;
    uint32_t serial = 0;
  };

  [[nodiscard]] bool is_listed() const;
  [[nodiscard]] crypto::Key value_key(ByteView header) const;
  [[nodiscard]] std::optional<std::vector<RecordEntry>> unseal(ByteView value) const;
  [[nodiscard]] uint32_t random_number() const;
  void insert(const RecordEntry& entry);
  void queue(const RecordEntry& entry);
  void report(const RecordEntry& entry);

  crypto::SigningKey signer_;
  crypto::Key sealing_key_;
  crypto::RandomBytes random_;
  Drops& drops_;

  RecordEntry own_;
  int stamps_left_ = 0;
  std::vector<RecordEntry> entries_;  // the host first, then the newest first
  uint64_t max_seq_ = 0;
  Item item_;  // the last that we signed; its seq is 0 once `entries_` has changed

  std::map<uint32_t, Seen> seen_;
  uint64_t forgotten_ = 0;  // the highest stamp that has left `seen_`
  std::deque<RecordEntry> unread_;
};

}  // namespace relan::dht
