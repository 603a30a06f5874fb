#include "core/bytes/spelling.h"

#include <gtest/gtest.h>

#include <array>

namespace relan {
namespace {

TEST(Spelling, CountsEachKindOfTypoAsOneEdit) {
  EXPECT_EQ(edit_distance("token", "TOKEN"), 0);
  for (const char* typo : {"tokn", "tokken", "tiken", "tokne"}) EXPECT_EQ(edit_distance(typo, "token"), 1);
  EXPECT_EQ(edit_distance("", "token"), 5);
  EXPECT_EQ(edit_distance("kitten", "sitting"), 3);
}

TEST(Spelling, SuggestsTheClosestName) {
  const std::array<std::string_view, 3> known{"name", "password", "port"};
  EXPECT_EQ(nearest_name("passwd", known), "password");
  EXPECT_EQ(nearest_name("prot", known), "port");
  EXPECT_EQ(nearest_name("port", {}), "");
}

}  // namespace
}  // namespace relan
