// Tests how librelan makes invites, and how it reads them from arguments and switches.
#include <gmock/gmock.h>

#include "support/api.h"

namespace relan::test::api_invite_test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

class Invites : public ApiTest {
 protected:
  Invites() {
    keyed = true;
    simulate();
  }

  // NOLINTBEGIN(concurrency-mt-unsafe)
  ~Invites() override { set({}, {}, {}); }

  static void set(const std::string& url, const std::string& relay, const std::string& room) {
    setenv("INVITES_URL", url.c_str(), 1);
    setenv("INVITES_RELAY", relay.c_str(), 1);
    setenv("INVITES_ROOM", room.c_str(), 1);
  }
  // NOLINTEND(concurrency-mt-unsafe)

  static relan_room* join_by_switches() {
    const relan_room_options options{.size = sizeof options, .prefix = "INVITES_"};
    return relan_room_join(nullptr, &options);
  }

  static std::string make(const char* relay) {
    std::array<char, RELAN_ROOM_MAX_INVITE> text{};
    EXPECT_EQ(relan_room_make_invite(relay, text.data(), text.size()), RELAN_OK) << relan_error();
    return text.data();
  }

  // Returns our index in the room, which counts the members who were there before, or -1.
  static int index_in(relan_room* room) {
    relan_room_event event{sizeof event};
    if (relan_room_wait(room, 1000) != RELAN_OK || relan_room_poll(room, &event) != 1) return -1;
    return event.member;
  }

  static int index_at(const std::string& invite) {
    return index_in(relan_room_join(invite.c_str(), nullptr));
  }

  // The error must contain `cause`, and neither end of the code.
  static void expect_refused(const void* handle, const char* cause) {
    EXPECT_EQ(handle, nullptr) << cause;
    const std::string code = kCode;
    EXPECT_THAT(relan_error(), testing::AllOf(HasSubstr(cause), Not(HasSubstr(code.substr(0, 8))),
                                              Not(HasSubstr(code.substr(22, 8)))));
  }
};

TEST_F(Invites, EachNewInviteIsARoomOfItsOwn) {
  const std::string first = make("ws://relay:9000");
  EXPECT_THAT(first, MatchesRegex("relan://relay:9000/[0-9a-z]{38}"));
  EXPECT_THAT(make("wss://relay/games/?a=1"), MatchesRegex("relans://relay/games/[0-9a-z]{38}\\?a=1"));
  EXPECT_EQ(index_at(first), 0);
  EXPECT_EQ(index_at(first), 1);
  EXPECT_EQ(index_at(make("ws://relay:9000")), 0);
}

TEST_F(Invites, OnlyASimulationRepeatsItsInvites) {
  const auto with_seed = [](uint64_t seed) {
    simulate({.seed = seed});
    return make("ws://relay");
  };
  EXPECT_EQ(with_seed(1), with_seed(1));
  EXPECT_NE(with_seed(1), with_seed(2));
  relan_sim_end();
  EXPECT_NE(make("ws://relay"), make("ws://relay"));
}

TEST_F(Invites, OneSeedGivesOneRoomOnEachLine) {
  simulate({.seed = 1});
  const std::string first = make("ws://a");
  simulate({.seed = 1});
  const std::string second = make("ws://b");
  EXPECT_EQ(index_at(first), 0);
  EXPECT_EQ(index_at(second), 1);
}

TEST_F(Invites, TheRoomSwitchKeepsItsPunctuation) {
  EXPECT_EQ(index_at("ws://a/party!/"), 0);
  set({}, "ws://a", "party!");
  EXPECT_EQ(index_in(join_by_switches()), 1);
}

TEST_F(Invites, MakingOneChecksItsArguments) {
  std::string text(sizeof "relan://r/" + 38, 'x');
  EXPECT_EQ(relan_room_make_invite("ws://r", text.data(), text.size()), RELAN_OK);
  EXPECT_EQ(relan_room_make_invite("ws://r", text.data(), text.size() - 1), RELAN_TOO_SMALL);
  EXPECT_EQ(text.front(), '\0');
  EXPECT_EQ(relan_room_make_invite(nullptr, text.data(), text.size()), RELAN_INVALID);
  EXPECT_EQ(relan_room_make_invite("ws://r", nullptr, 100), RELAN_INVALID);
  for (const std::string& relay : {std::string("http://r"), invite_on("r"), std::string("ws://r/") + kCode,
                                   "ws://r/" + std::string(2020, 'a')}) {
    EXPECT_EQ(relan_room_make_invite(relay.c_str(), text.data(), text.size()), RELAN_INVALID);
    expect_refused(nullptr, "bad `relay_url`");
  }
}

TEST_F(Invites, APastedInviteIsTheSameRoom) {
  const std::string invite = invite_on("a");
  int members = 0;
  for (const std::string& pasted :
       {invite, " " + invite + "\r\n", '"' + invite + '"', "relan join " + invite,
        "\"relan join '" + invite + "'\"", invite + "/", "\u201C<" + invite + ">\u201D.",
        std::string("http://a/#").append(invite, invite.rfind('/') + 1),
        std::string("RELAN://A/040020G30G2GC1R81450P30D1R7VSDZD71SDE8")}) {
    EXPECT_EQ(index_at(pasted), members++) << pasted;
    set(pasted, "ws://ignored", "ignored");
    EXPECT_EQ(index_in(join_by_switches()), members++) << pasted;
  }
}

TEST_F(Invites, ADamagedOrMisplacedInviteIsRefusedAndNotQuoted) {
  const std::string invite = invite_on("a");
  const std::string as_plain = std::string("ws://a/") + kCode;
  expect_refused(relan_room_join((invite + "x").c_str(), nullptr), "damaged");
  expect_refused(relan_room_join(invite.substr(0, invite.size() - 1).c_str(), nullptr), "damaged");
  expect_refused(relan_room_join(invite.substr(1).c_str(), nullptr), "damaged");
  expect_refused(relan_room_join(as_plain.c_str(), nullptr), "must start with relan://");
  const relan_host_options options{.size = sizeof options, .name = invite.c_str()};
  expect_refused(relan_host_create(&options), "bad name");

  const std::vector<std::array<std::string, 3>> cases{
      {invite, "", "INVITES_RELAY cannot hold an invite. Put the invite in INVITES_URL"},
      {invite, "lobby", "INVITES_RELAY cannot hold an invite"},
      {as_plain, "lobby", "bad INVITES_RELAY"},
      {"ws://a", invite, "INVITES_ROOM cannot hold an invite"},
      {"", invite, "INVITES_ROOM cannot hold an invite"},
      {"ws://a", kCode, "bad INVITES_ROOM"}};
  for (const auto& [relay, room, cause] : cases) {
    set({}, relay, room);
    expect_refused(join_by_switches(), cause.c_str());
  }
}

TEST_F(Invites, AStockRelayEndsAKeyedRoomAndAWinSockHostDoesNotRetry) {
  simulate({.stock_relay = 1});
  const std::string invite = invite_on("a");
  relan_room* room = relan_room_join(invite.c_str(), nullptr);
  EXPECT_EQ(index_in(room), -1);
  EXPECT_EQ(relan_room_failure(room, nullptr, 0), RELAN_FAILURE_PLAIN_ONLY);

  const relan_host_options options{.size = sizeof options, .url = invite.c_str()};
  relan_host_use(relan_host_create(&options));
  relan_WSAData data{};
  ASSERT_EQ(relan_WSAStartup(0x0202, &data), 0);
  relan_sleep(60'000);
  EXPECT_EQ(relan_host_failure(nullptr, nullptr, 0), RELAN_FAILURE_PLAIN_ONLY);
  EXPECT_THAT(log, testing::ElementsAre(HasSubstr("--plain")));
}

}  // namespace
}  // namespace relan::test::api_invite_test
