// Tests chat and the lists of games in a simulated room, on a fake clock.
#include "core/players/player_channel.h"

#include <gmock/gmock.h>

#include "support/sim_member.h"

namespace relan::test::player_channel_test {
namespace {

using players::Drop;
using players::Games;
using Said = players::PlayerChannel::Said;
using testing::ElementsAre;

class Player final : public SimMember, lan::LanStack::Listener {
 public:
  Player(SimRoom& room, const lan::LanNode::Options& options) : SimMember(room, options) {
    stack().set_listener(this);
  }

  // Sends without the sender's own limits, as a modified client could.
  void send_raw(room::Index to, ByteView data, Time now) {
    const lan::Head head = lan::encode({.destination = lan::address_of(to), .kind = lan::Kind::kPlayer});
    transport().send(room::Class::kOrdered, to, head.view(), data, now);
  }

  Lines heard;
  players::PlayerChannel channel{node(),
                                 {[this](room::Index from, const std::string& text) {
                                    heard.push_back(std::to_string(from) + " " + text);
                                  },
                                  [] {}}};

 private:
  void handle_frame(room::Index from, const lan::Frame& frame, Time now) override {
    channel.handle_frame(from, frame, now);
  }
};

class PlayerChannel : public testing::Test {
 protected:
  Player& add(const std::string& name, bool is_keyed = true) {
    Path& path = paths.emplace_back();
    lan::LanNode::Options options{{room.dialer(path)}, {SimRoom::url()}, name};
    if (is_keyed) options = {internet.network(internet.add_home(), path), SimInternet::invite(), name};
    options.features = lan::kPlayerMessages;
    auto& player = room.add<Player>(options);
    room.run_for(std::chrono::seconds(2));
    return player;
  }

  const Games doom{{{"profile:doom", "Doom", "1f", players::Role::kHost}}};
  std::deque<Path> paths;
  SimRoom room;
  SimInternet& internet = room.add<SimInternet>();
};

TEST(PlayerMessages, HaveTheDocumentedBytes) {
  EXPECT_EQ(spaced(players::encode(players::Chat{"hi"})), "01 68 69");
  EXPECT_EQ(spaced(players::encode(Games{{{"k", "T", "", players::Role::kGuest}}})),
            "02 01 01 6b 01 54 00 02");
  EXPECT_EQ(players::parse(hex("02 01 01 6b 01 54 00 09 ff")), players::Message(Games{{{"k", "T"}}}));
  for (const char* bad : {"", "03", "02", "02 01 01 6b"}) EXPECT_FALSE(players::parse(hex(bad))) << bad;
  EXPECT_EQ(players::clean_text("\t a\r\n\x1b\xff b\u2066 \u2764\uFE0F", 100), "a  b  \u2764\uFE0F");
  EXPECT_EQ(players::clean_text("aé", 2), "a");
}

TEST_F(PlayerChannel, ChatReachesThoseWhoUnderstandItAndNobodyElse) {
  Player& ann = add("ann");
  const Player& bob = add("bob");
  auto& port = room.add<SimMember>("port", internet, internet.add_home());
  room.run_for(std::chrono::seconds(2));
  EXPECT_EQ(ann.channel.say("hello", room.now()), Said::kSent);
  room.settle();
  EXPECT_THAT(bob.heard, ElementsAre("0 hello"));
  EXPECT_TRUE(ann.heard.empty() && ann.channel.is_understood_by(1) && !ann.channel.is_understood_by(2));
  EXPECT_EQ(port.dropped(lan::Drop::kUnknownKind), 0U);
}

TEST_F(PlayerChannel, ANewcomerLearnsTheGamesAndInheritsNoneFromAnEarlierMember) {
  Player& ann = add("ann");
  Player& bob = add("bob");
  EXPECT_FALSE(ann.channel.games_of(1));
  for (Player* player : {&ann, &bob}) player->channel.set_games(doom, room.now());
  room.settle();
  EXPECT_EQ(ann.channel.games_of(1), doom);
  bob.node().leave(room.now());
  room.settle();
  Player& cy = add("cy");
  ASSERT_EQ(cy.transport().index(), 1);
  EXPECT_EQ(cy.channel.games_of(0), doom);
  EXPECT_FALSE(ann.channel.games_of(1));
}

TEST_F(PlayerChannel, AFloodIsCutOffAndCostsNobodyElse) {
  Player& ann = add("ann");
  Player& bob = add("bob");
  Player& cy = add("cy");
  for (int i = 0; i < 100; ++i) bob.send_raw(0, players::encode(players::Chat{"spam"}), room.now());
  bob.send_raw(0, hex("07"), room.now());
  int sent = 0;
  while (sent < 100 && cy.channel.say("hi", room.now()) == Said::kSent) ++sent;
  room.settle();
  EXPECT_EQ(sent, players::PlayerChannel::kChatBurst);
  EXPECT_EQ(std::ranges::count(ann.heard, "2 hi"), sent);
  // The lines do not all arrive at the same time, so one more fits.
  EXPECT_EQ(std::ranges::count(ann.heard, "1 spam"), 2 * sent + 1);
  EXPECT_EQ(ann.channel.drops().summary(), " player_malformed=1 chat_rate=79");
}

TEST_F(PlayerChannel, APlainRoomHasGamesButNoChat) {
  Player& ann = add("ann", /*is_keyed=*/false);
  Player& bob = add("bob", /*is_keyed=*/false);
  EXPECT_EQ(bob.channel.say("hello", room.now()), Said::kNotEncrypted);
  bob.send_raw(0, players::encode(players::Chat{"hello"}), room.now());
  bob.channel.set_games(doom, room.now());
  room.settle();
  EXPECT_TRUE(ann.heard.empty());
  EXPECT_EQ(ann.channel.drops()[Drop::kPlainChat], 1U);
  EXPECT_EQ(ann.channel.games_of(1), doom);
}

}  // namespace
}  // namespace relan::test::player_channel_test
