// Tests <relan/directplay.h> and <relan/activenet.h>, on the simulated relay.
#include <gmock/gmock.h>
#include <relan/activenet.h>
#include <relan/directplay.h>
#include <relan/room.h>

#include "support/api.h"

namespace relan::test::api_session_test {
namespace {

using Listed = std::vector<relan_session_desc>;

int keep(void* listed, const relan_session_desc* session) {
  if (session != nullptr) static_cast<Listed*>(listed)->push_back(*session);
  return 1;
}

class DirectPlay : public ApiTest {
 protected:
  DirectPlay() { simulate(); }

  relan_dp* connect(const char* line) {
    const std::string url = invite_on(line);
    const relan_session_options options{.size = sizeof options, .url = url.c_str()};
    relan_dp* dp = peers_.emplace_back(relan_dp_create(&options));
    EXPECT_EQ(relan_dp_host(dp, nullptr), RELAN_DPERR_UNINITIALIZED);
    EXPECT_EQ(relan_dp_initialize_connection(dp), RELAN_DP_OK);
    EXPECT_EQ(relan_dp_host(dp, nullptr), RELAN_DPERR_CONNECTING);
    pause();
    return dp;
  }

  // Polls every handle, since a session advances only during calls.
  void pause() {
    for (int i = 0; i < 10; ++i) {
      relan_sleep(10);
      for (relan_dp* dp : peers_) relan_dp_connection(dp);
    }
  }

  static Listed sessions(relan_dp* dp, const relan_guid* application = nullptr) {
    Listed listed;
    EXPECT_EQ(relan_dp_enum_sessions(dp, application, keep, &listed), RELAN_DP_OK);
    return listed;
  }

  relan_dp_result join(relan_dp* dp, const relan_guid& instance, const char* password = nullptr) {
    EXPECT_EQ(relan_dp_join(dp, &instance, password), RELAN_DPERR_CONNECTING);
    pause();
    return relan_dp_join(dp, &instance, password);
  }

  static relan_dp_id player(relan_dp* dp, const char* name) {
    relan_dp_id id = 0;
    EXPECT_EQ(relan_dp_create_player(dp, &id, name, nullptr, "car", 3), RELAN_DP_OK);
    return id;
  }

  // A system message is its type, its entry's name, and the count of players.
  Lines news(relan_dp* dp) {
    pause();
    Lines lines;
    relan_dp_system_message message{};
    relan_dp_id from = 0;
    for (uint32_t size = sizeof message; relan_dp_receive(dp, &from, nullptr, &message, &size) == RELAN_DP_OK;
         size = sizeof message) {
      lines.push_back(from != 0 ? std::string(reinterpret_cast<const char*>(&message), size)
                                : std::to_string(message.type) + " " + message.entry.short_name + " " +
                                      std::to_string(message.session.players));
    }
    return lines;
  }

  static std::string names(relan_dp* dp, relan_dp_id group = 0) {
    std::string text;
    const auto append = [](void* user, const relan_dp_entry* entry) {
      static_cast<std::string*>(user)->append(entry->short_name).append(entry->is_local != 0 ? "* " : " ");
      return 1;
    };
    EXPECT_EQ(relan_dp_enum_players(dp, group, append, &text), RELAN_DP_OK);
    return text;
  }

 private:
  std::vector<relan_dp*> peers_;
};

using DirectPlayAnywhere = InBothRooms<DirectPlay>;
INSTANTIATE_TEST_SUITE_P(Keyed, DirectPlayAnywhere, testing::Bool());

TEST_P(DirectPlayAnywhere, AGameFromDiscoveryToANewHost) {
  relan_dp* host = connect("a");
  relan_session_desc rally{
      .size = sizeof rally, .flags = RELAN_DPSESSION_MIGRATEHOST, .name = "Rally", .password = "colin"};
  ASSERT_EQ(relan_dp_host(host, &rally), RELAN_DP_OK);
  const relan_dp_id ana = player(host, "Ana");
  relan_dp* guest = connect("b");
  const relan_session_desc found = sessions(guest).at(0);
  EXPECT_EQ(found.flags, uint32_t{RELAN_DPSESSION_MIGRATEHOST | RELAN_DPSESSION_PASSWORDREQUIRED});
  EXPECT_STREQ(found.password, "");
  EXPECT_EQ(join(guest, found.instance, "Colin"), RELAN_DPERR_INVALIDPASSWORD);
  ASSERT_EQ(join(guest, found.instance, "colin"), RELAN_DP_OK);
  const relan_dp_id bo = player(guest, "Bo");
  EXPECT_EQ(names(guest), "Ana Bo* ");
  EXPECT_EQ(relan_dp_set_session_desc(guest, &rally), RELAN_DPERR_ACCESSDENIED);
  EXPECT_EQ(relan_dp_send(guest, ana, 0, "x", 1), RELAN_DPERR_INVALIDPLAYER);
  relan_dp_send(guest, bo, ana, "hello", 5);
  relan_dp_set_player_data(guest, bo, "van", 3);
  relan_dp_set_player_name(guest, bo, "Bob", nullptr);
  pause();
  uint32_t size = 0;
  EXPECT_EQ(relan_dp_receive(host, nullptr, nullptr, nullptr, &size), RELAN_DPERR_BUFFERTOOSMALL);
  EXPECT_EQ(size, sizeof(relan_dp_system_message));
  EXPECT_EQ(news(host), (Lines{"3 Bo 2", "hello", "258 Bo 2", "259 Bob 2"}));

  relan_dp_id group = 0;
  relan_dp_create_group(host, &group, "Reds", nullptr, nullptr, 0);
  relan_dp_add_player_to_group(host, group, bo);
  relan_dp_send(host, ana, group, "go", 2);
  relan_dp_set_session_desc(host, &rally);
  relan_dp_release(host);
  EXPECT_EQ(news(guest), (Lines{"3 Reds 2", "7 Bob 2", "go", "260  2", "5 Ana 2", "257 Bob 1"}));
  EXPECT_EQ(names(guest, group), "Bob* ");
  EXPECT_EQ(relan_dp_close(host), RELAN_DPERR_INVALIDPARAMS);
}

TEST_P(DirectPlayAnywhere, TheNewHostRequiresTheCurrentPassword) {
  relan_dp* host = connect("a");
  relan_session_desc rally{.size = sizeof rally, .flags = RELAN_DPSESSION_MIGRATEHOST, .password = "old"};
  ASSERT_EQ(relan_dp_host(host, &rally), RELAN_DP_OK);
  relan_dp* guest = connect("b");
  const relan_guid instance = sessions(guest).at(0).instance;
  ASSERT_EQ(join(guest, instance, "old"), RELAN_DP_OK);
  std::ranges::copy("new", rally.password);
  relan_dp_set_session_desc(host, &rally);
  pause();
  relan_dp_get_session_desc(guest, &rally);
  EXPECT_STREQ(rally.password, "old");
  relan_dp_release(host);
  pause();
  relan_dp_get_session_desc(guest, &rally);
  EXPECT_STREQ(rally.password, "new");
  relan_dp* late = connect("c");
  ASSERT_EQ(join(late, instance, "old"), RELAN_DPERR_INVALIDPASSWORD);
  EXPECT_EQ(join(late, instance, "new"), RELAN_DP_OK);
}

TEST_P(DirectPlayAnywhere, TwoMembersCannotBothCreateTheLastPlayer) {
  relan_dp* host = connect("a");
  const relan_session_desc rally{.size = sizeof rally, .max_players = 3};
  ASSERT_EQ(relan_dp_host(host, &rally), RELAN_DP_OK);
  const std::array guests{connect("b"), connect("c")};
  for (relan_dp* guest : guests) {
    ASSERT_EQ(join(guest, sessions(guest).at(0).instance), RELAN_DP_OK);
    player(guest, "first");
  }
  pause();
  relan_dp_id id = 0;
  const auto create = [&](relan_dp* dp) { return relan_dp_create_player(dp, &id, "last", "", nullptr, 0); };
  for (relan_dp* guest : guests) EXPECT_EQ(create(guest), RELAN_DPERR_CONNECTING);
  pause();
  EXPECT_THAT((std::array{create(guests[0]), create(guests[1])}),
              testing::UnorderedElementsAre(RELAN_DP_OK, RELAN_DPERR_GENERIC));
  pause();
  EXPECT_EQ(names(host), "first first last ");
}

TEST_F(DirectPlay, DetailsGroupsInGroupsAndLargeMessages) {
  relan_dp* host = connect("a");
  ASSERT_EQ(relan_dp_host(host, nullptr), RELAN_DP_OK);
  const std::string name(RELAN_DP_MAX_NAME, 'n');
  const Bytes large(RELAN_DP_MAX_LARGE_MESSAGE, 7);
  relan_dp_id army = 0;
  relan_dp_id squad = 0;
  relan_dp_id allies = 0;
  relan_dp_create_group(host, &army, "army", nullptr, nullptr, 0);
  relan_dp_create_group(host, &allies, "allies", nullptr, nullptr, 0);
  const relan_dp_details details{sizeof details, 1,       RELAN_DPGROUP_HIDDEN, army,
                                 name.c_str(),   nullptr, large.data(),         RELAN_DP_MAX_DATA};
  ASSERT_EQ(relan_dp_create_entry(host, &squad, &details), RELAN_DP_OK);
  relan_dp* guest = connect("b");
  ASSERT_EQ(join(guest, sessions(guest).at(0).instance), RELAN_DP_OK);
  EXPECT_EQ(relan_dp_add_group_to_group(guest, army, allies), RELAN_DPERR_ACCESSDENIED);
  EXPECT_EQ(relan_dp_add_group_to_group(host, army, allies), RELAN_DP_OK);
  EXPECT_EQ(news(guest), Lines{"261 allies 0"});

  std::vector<size_t> seen;
  const auto keep_details = [](void* user, const relan_dp_details* got) {
    *static_cast<std::vector<size_t>*>(user) = {got->flags, got->parent, strlen(got->short_name),
                                                got->data_size};
  };
  EXPECT_EQ(relan_dp_get_details(guest, squad, keep_details, &seen), RELAN_DP_OK);
  EXPECT_THAT(seen, testing::ElementsAre(RELAN_DPGROUP_HIDDEN, army, RELAN_DP_MAX_NAME, RELAN_DP_MAX_DATA));
  EXPECT_EQ(relan_dp_delete_group_from_group(host, army, allies), RELAN_DP_OK);
  EXPECT_EQ(news(guest), Lines{"262 allies 0"});
  const auto keep_entry = [](void* user, const relan_dp_entry* got) {
    *static_cast<std::vector<size_t>*>(user) = {got->id, strlen(got->short_name), got->data_size};
    return 0;
  };
  EXPECT_EQ(relan_dp_enum_groups_in_group(guest, army, keep_entry, &seen), RELAN_DP_OK);
  EXPECT_THAT(seen, testing::ElementsAre(squad, 63, 0));

  const relan_dp_id ana = player(host, "Ana");
  player(guest, "Bo");
  news(guest);
  EXPECT_EQ(relan_dp_send(host, ana, 0, large.data(), large.size()), RELAN_DPERR_INVALIDPARAMS);
  for (relan_dp* dp : {host, guest}) relan_dp_allow_large_messages(dp);
  ASSERT_EQ(relan_dp_send(host, ana, 0, large.data(), large.size()), RELAN_DP_OK);
  uint32_t size = 0;
  for (int i = 0;
       i < 100 && relan_dp_receive(guest, nullptr, nullptr, nullptr, &size) == RELAN_DPERR_NOMESSAGES; ++i)
    pause();
  EXPECT_EQ(size, large.size());
}

// The scripted member announces a session as a stock host does, and would be sent JOIN with the password.
TEST_P(DirectPlayAnywhere, OnlyAPlainRoomListsAHostThatTakesPasswordsInTheClear) {
  relan_dp* guest = connect("a");
  relan_room* scripted = relan_room_join(invite_on("b").c_str(), nullptr);
  pause();
  const Bytes announcement =
      test::join({hex("02 ff 00 00 00 00 10 00"), Bytes(16, 7), Bytes(10), hex("01"), Bytes(16)});
  ASSERT_EQ(
      relan_room_send(scripted, RELAN_EVERYONE, RELAN_ORDERED, announcement.data(), announcement.size()),
      RELAN_OK);
  pause();
  EXPECT_EQ(sessions(guest).size(), GetParam() ? 0U : 1U);
}

TEST_F(DirectPlay, SessionsOfTwoApplicationsAndALanShareARoom) {
  const relan_host_options lan{.size = sizeof lan, .url = "ws://lan/room"};
  relan_WSAData data{};
  relan_host_use(relan_host_create(&lan));
  relan_WSAStartup(0x0202, &data);
  std::vector<relan_dp*> hosts;
  for (const uint8_t game : Bytes{1, 2}) {
    const relan_session_desc session{.size = sizeof session, .application = {{game}}, .user = {game}};
    ASSERT_EQ(relan_dp_host(hosts.emplace_back(connect("a")), &session), RELAN_DP_OK);
  }
  relan_dp* guest = connect("b");
  const relan_guid second{{2}};
  EXPECT_EQ(sessions(guest).size(), 2U);
  ASSERT_EQ(join(guest, sessions(guest, &second).at(0).instance), RELAN_DP_OK);
  relan_dp_send(guest, player(guest, "Bo"), 0, "to all of them", 14);
  EXPECT_EQ(news(hosts[0]), Lines{});
  EXPECT_EQ(news(hosts[1]), Lines{"3 Bo 1"});

  // A session message mistaken for a LAN datagram would have been counted as a drop.
  std::array<char, 100> drops{};
  relan_host_drops(nullptr, drops.data(), drops.size());
  EXPECT_THAT(drops.data(), testing::MatchesRegex("((malformed_frame|other_protocol)=[0-9]+ ?)+"));
  const relan_sockaddr to{RELAN_AF_INET, {0, 7, 10, 0, 0, 3}};
  ASSERT_EQ(relan_sendto(relan_socket(RELAN_AF_INET, RELAN_SOCK_DGRAM, 0), "\0\0\0\0", 4, 0, &to, sizeof to),
            4);
  EXPECT_EQ(news(hosts[1]), Lines{});
}

TEST_P(DirectPlayAnywhere, ALostMembershipIsALostSessionAndNoUrlIsNoProvider) {
  relan_dp* dp = connect("a");
  relan_dp_host(dp, nullptr);
  relan_sim_restart_relay();
  relan_sleep(2000);
  EXPECT_EQ(news(dp), Lines{"49  0"});
  EXPECT_EQ(relan_dp_host(dp, nullptr), RELAN_DP_OK);

  relan_dp* alone = relan_dp_create(nullptr);
  EXPECT_EQ(relan_dp_connection(alone), nullptr);
  EXPECT_EQ(relan_dp_initialize_connection(alone), RELAN_DPERR_NOCONNECTION);
}

class Activenet : public ApiTest {
 protected:
  Activenet() { simulate(); }

  relan_anet* create(const char* line) {
    const std::string url = invite_on(line);
    const relan_session_options options{.size = sizeof options, .url = url.c_str()};
    peers_.push_back(relan_anet_create(&options));
    EXPECT_EQ(relan_anet_host(peers_.back(), nullptr), RELAN_ANET_BUSY);
    pause();
    return peers_.back();
  }

  void pause() {
    for (int i = 0; i < 10; ++i) {
      relan_sleep(10);
      for (relan_anet* anet : peers_) relan_anet_failure(anet, nullptr, 0);
    }
  }

  Lines news(relan_anet* anet) {
    pause();
    Lines lines;
    Bytes packet(100);
    for (size_t size = 100; relan_anet_receive(anet, nullptr, nullptr, packet.data(), &size) == RELAN_ANET_OK;
         size = 100) {
      lines.push_back(spaced(ByteView(packet).first(size)));
    }
    return lines;
  }

 private:
  std::vector<relan_anet*> peers_;
};

using ActivenetAnywhere = InBothRooms<Activenet>;
INSTANTIATE_TEST_SUITE_P(Keyed, ActivenetAnywhere, testing::Bool());

TEST_P(ActivenetAnywhere, AMeleeFromDiscoveryToALostRelay) {
  EXPECT_EQ(relan_anet_create(nullptr), nullptr);
  relan_anet* host = create("a");
  relan_anet_id al = 0;
  relan_anet_id joe = 0;
  relan_anet_id group = 0;
  ASSERT_EQ(relan_anet_host(host, nullptr) + relan_anet_create_player(host, &al, "Al") +
                relan_anet_create_group(host, &group, "Crater"),
            RELAN_ANET_OK);
  for (uint16_t key = 0; key <= RELAN_ANET_MAX_KEYS; ++key) {
    EXPECT_EQ(relan_anet_set_player_data(host, al, key, "car", 3),
              key < RELAN_ANET_MAX_KEYS ? RELAN_ANET_OK : RELAN_ANET_FULL);
  }
  relan_anet* guest = create("b");
  Listed listed;
  relan_anet_enum_sessions(guest, nullptr, keep, &listed);
  EXPECT_EQ(relan_anet_join(guest, &listed.at(0).instance, nullptr), RELAN_ANET_BUSY);
  pause();
  ASSERT_EQ(relan_anet_join(guest, &listed.at(0).instance, nullptr), RELAN_ANET_OK);
  size_t size = 0;
  EXPECT_EQ(relan_anet_get_player_data(guest, al, 7, nullptr, &size), RELAN_ANET_BADSIZE);
  EXPECT_EQ(size, 3U);
  EXPECT_EQ(relan_anet_set_player_data(guest, al, 7, "", 0), RELAN_ANET_BAD);

  relan_anet_create_player(guest, &joe, "Joe");
  relan_anet_add_player_to_group(guest, group, joe);
  relan_anet_send(guest, joe, 0, "RE", 2);
  EXPECT_EQ(news(host), (Lines{"64 31 00 01", "64 33 00 80", "64 31 10 01", "64 35 00 80 10 01", "52 45"}));
  relan_anet_destroy(host);
  EXPECT_EQ(news(guest), (Lines{"64 31 10 01", "64 35 00 80 10 01", "64 32 00 01", "64 48 10 01"}));
  relan_sim_restart_relay();
  relan_sleep(2000);
  EXPECT_EQ(news(guest), Lines{"64 4c"});
  EXPECT_EQ(relan_anet_send(guest, joe, 0, "RE", 2), RELAN_ANET_CLOSED);
}

}  // namespace
}  // namespace relan::test::api_session_test
