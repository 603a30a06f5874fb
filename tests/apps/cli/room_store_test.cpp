#include "apps/cli/room_store.h"

#include <gmock/gmock.h>

#include <fstream>

#include "support/sim_internet.h"

namespace relan::cli::room_store_test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

SavedRoom room_called(const std::string& name, uint64_t secret, uint8_t id) {
  return {name, {.invite = test::SimInternet::invite(secret), .seat = 2, .label = {{{id}, name}}}, "bob"};
}

class SavedRooms : public testing::Test {
 protected:
  ~SavedRooms() override { fs::remove_all(folder_); }

  [[nodiscard]] test::Lines names() const {
    test::Lines found;
    for (const auto& entry : store_.read().rooms) found.push_back(entry.room.name);
    return found;
  }

  fs::path folder_ = fs::path(testing::TempDir()) / ("relan-rooms-" + std::to_string(getpid()));
  RoomStore store_{folder_};
};

// Every later release must read this text.
TEST_F(SavedRooms, ReadsVersion1) {
  const std::string invite = test::SimInternet::invite().to_string();
  const std::string text = R"({"version":1,"name":"friday-2","invite":")" + invite +
                           R"(","built_in":true,"id":")" + std::string(32, '1') +
                           R"(","label":"friday","player":"bob","key":")" + std::string(64, '2') +
                           R"(","seat":2,"reserved":[0,2,63]})" + "\n";
  const auto room = std::get<SavedRoom>(SavedRoom::parse(bytes_of(text)));
  EXPECT_EQ(room.name, "friday-2");
  EXPECT_EQ(room.state.reserved, 0x8000000000000005);
  EXPECT_EQ(room.state.key.back(), 0x22);
  EXPECT_EQ(room.text(), text);
  EXPECT_EQ(std::get<SavedRoom>(SavedRoom::parse(bytes_of("\xEF\xBB\xBF" + text + "\r\n"))).text(), text);
}

TEST_F(SavedRooms, ADamagedOrNewerFileIsNamedAndKept) {
  const fs::path cut = store_.add(room_called("cut", 1, 1)).file;
  const fs::path newer = store_.add(room_called("newer", 2, 2)).file;
  ASSERT_EQ(store_.add(room_called("whole", 3, 3)).room.name, "whole");
  fs::resize_file(cut, 50);
  std::ofstream(newer) << R"({"version":2})";
  EXPECT_THAT(store_.read().problems,
              testing::UnorderedElementsAre(HasSubstr(cut.string() + ": the file is damaged"),
                                            HasSubstr(newer.string() + ": a newer relan wrote")));
  ASSERT_EQ(store_.add(room_called("cut", 1, 1)).room.name, "cut");
  EXPECT_THAT(names(), ElementsAre("cut", "whole"));
  EXPECT_EQ(fs::file_size(cut), 50U);
}

TEST_F(SavedRooms, NoRoomOverwritesAnother) {
  EXPECT_EQ(store_.add(room_called("friday", 1, 1)).room.name, "friday");
  EXPECT_EQ(store_.add(room_called("Friday", 2, 2)).room.name, "Friday-2");
  // The same room with a new invite gets the name, and the old invite is kept.
  EXPECT_EQ(store_.add(room_called("friday", 3, 1)).room.name, "friday");
  EXPECT_EQ(store_.find(*test::SimInternet::invite(1).secret).value().room.name, "friday-3");
  EXPECT_THAT(names(), ElementsAre("Friday-2", "friday", "friday-3"));
}

TEST_F(SavedRooms, ANameCannotBeAPathAnOptionOrAnInvite) {
  for (const char* name : {"friday", "Skåne 2", "a_b-c"}) EXPECT_TRUE(is_valid_room_name(name)) << name;
  for (const char* name : {"", " a", "../a", "--lan", "ws://a/b", "a\n", "\x1b[2J", "\xff"})
    EXPECT_FALSE(is_valid_room_name(name)) << printable(name);
}

}  // namespace
}  // namespace relan::cli::room_store_test
