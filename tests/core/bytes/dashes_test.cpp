// Command lines whose dashes a chat program has changed.
#include "core/bytes/dashes.h"

#include <gtest/gtest.h>

#include "support/bytes.h"

namespace relan::test::dashes_test {
namespace {

TEST(Dashes, AreRestoredInOptionsAndInTheSeparator) {
  for (const std::string dash : {"\u2013", "\u2014", "\u2015", "\u2013\u2013", "-\u2013", "\u2011\u2011"}) {
    EXPECT_EQ(restore_dashes({"join", dash + "name", "bob", dash + "hold=5", dash + "h", dash, "doom"}),
              (Lines{"join", "--name", "bob", "--hold=5", "-h", "--", "doom"}));
  }
  EXPECT_EQ(restore_dashes({"--no\u2011direct", "\u2014no\u2013direct"}),
            (Lines{"--no-direct", "--no-direct"}));
}

TEST(Dashes, StayInValuesAndInTheGamesWords) {
  const Lines words = {
      "--pcap=a\u2014b", "a\u2014b", "\u2014 hello", "\u20145", "-", "\u2011", "-lan", "", "--", "doom",
      "\u2013iwad",      "\u2014"};
  EXPECT_EQ(restore_dashes(words), words);
  EXPECT_EQ(restore_dashes({"\u2014pcap=a\u2014b", "\u2014", "\u2014x"}),
            (Lines{"--pcap=a\u2014b", "--", "\u2014x"}));
}

}  // namespace
}  // namespace relan::test::dashes_test
