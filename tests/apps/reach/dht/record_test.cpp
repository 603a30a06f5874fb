// Merging the shared record.
#include "apps/reach/dht/record.h"

#include <gtest/gtest.h>

#include "support/bytes.h"
#include "support/random.h"

namespace relan::dht::record_test {
namespace {

class DhtRecord : public testing::Test {
 protected:
  Record record(uint32_t id) {
    return {crypto::Key(), id, [this](MutableBytes bytes) { random_.fill(bytes); }, drops_};
  }

  static Item write(Record& writer, std::string_view payload) {
    writer.publish(bytes_of(payload));
    return writer.item_above(0);
  }

  static test::Lines read(Record& reader, const Item& item) {
    test::Lines lines;
    reader.merge(item);
    while (const auto entry = reader.poll()) lines.emplace_back(text_of(entry->payload));
    return lines;
  }

  test::Random random_{1};
  Drops drops_;
};

TEST_F(DhtRecord, IgnoresReplaysAndForgeries) {
  Record host = record(kHostEntry);
  Record guest = record(1);
  const Item first = write(host, "first");
  Item second = write(host, "second");
  EXPECT_EQ(text_of(second.value).find("second"), std::string_view::npos);
  EXPECT_EQ(read(guest, second), test::Lines{"second"});
  EXPECT_EQ(read(guest, first), test::Lines{});
  EXPECT_EQ(read(guest, second), test::Lines{});
  ++second.seq;
  EXPECT_EQ(guest.merge(second), std::nullopt);
  EXPECT_EQ(drops_.summary(), " dht_forged_item=1");
}

TEST_F(DhtRecord, KeepsTheHostAndReportsNoForgottenGuestAgain) {
  Record host = record(kHostEntry);
  std::vector<Item> items{write(host, "host")};
  for (uint32_t id = 1; id <= Record::kMaxSeen + 10; ++id) {
    Record guest = record(id);
    const test::Lines lines = read(guest, items.back());
    ASSERT_EQ(lines.at(0), "host");
    ASSERT_EQ(lines.size(), 1 + std::min<size_t>(id - 1, kMaxGuestEntries));
    items.push_back(write(guest, "guest"));
    ASSERT_EQ(read(host, items.back()), test::Lines{"guest"});
  }
  for (size_t i = 0; i < 20; ++i) EXPECT_EQ(read(host, items[i]), test::Lines{});
}

}  // namespace
}  // namespace relan::dht::record_test
