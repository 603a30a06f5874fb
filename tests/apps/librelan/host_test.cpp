// Tests <relan/host.h>, and the parts of <relan/winsock.h> that Windows lacks or that need a window there.
// tests/winsock covers the rest.
#include <gmock/gmock.h>

#include "core/winsock/addresses.h"
#include "support/api.h"

namespace relan::test::api_host_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Hosts : public ApiTest {
 protected:
  Hosts() { simulate(); }

  // Creates a host and selects it for this thread.
  relan_host* start(const char* name, relan_host_options options = {}) {
    const std::string url = invite_on(name);
    options.size = sizeof options;
    options.url = url.c_str();
    options.name = name;
    relan_host* host = relan_host_create(&options);
    relan_WSAData data{};
    EXPECT_EQ(relan_host_use(host) + relan_WSAStartup(0x0202, &data), 0);
    return host;
  }

  struct Name {
    explicit Name(Endpoint endpoint) : inet(winsock::to_inet(endpoint)) {}
    Name(uint8_t member, uint16_t port) : Name({ipv4(10, 0, 0, member), port}) {}
    [[nodiscard]] const relan_sockaddr* get() const { return reinterpret_cast<const relan_sockaddr*>(&inet); }

    relan_sockaddr_in inet;
  };

  static relan_SOCKET bound(int type, uint16_t port) {
    const relan_SOCKET s = relan_socket(RELAN_AF_INET, type, 0);
    const int32_t timeout_ms = 1000;
    relan_setsockopt(s, RELAN_SOL_SOCKET, RELAN_SO_RCVTIMEO, reinterpret_cast<const char*>(&timeout_ms), 4);
    EXPECT_EQ(relan_bind(s, Name({kAnyAddress, port}).get(), 16), 0);
    return s;
  }

  static int send(relan_SOCKET s, const Name& to) { return relan_sendto(s, "x", 1, 0, to.get(), 16); }

  // Returns the size, or the negated error.
  int receive(relan_SOCKET s) {
    const int size = relan_recv(s, buffer.data(), static_cast<int>(buffer.size()), 0);
    return size >= 0 ? size : -relan_WSAGetLastError();
  }

  static std::string address_in(const relan_hostent* entry) {
    if (entry == nullptr) return "error " + std::to_string(relan_WSAGetLastError());
    return relan_inet_ntoa(*reinterpret_cast<const relan_in_addr*>(entry->h_addr_list[0]));
  }

  // Returns each window message as its socket or request, and its lparam.
  std::vector<std::pair<uint32_t, int32_t>> messages() {
    std::vector<std::pair<uint32_t, int32_t>> all;
    for (relan_window_message message{}; relan_next_window_message(&message, 100) == 1;) {
      EXPECT_EQ(message.window, this);
      EXPECT_EQ(message.message, kMessage);
      all.emplace_back(message.wparam, message.lparam);
    }
    return all;
  }

  static constexpr uint32_t kMessage = 0x401;
  alignas(relan_hostent) std::array<char, 1024> buffer{};
};

using HostsAnywhere = InBothRooms<Hosts>;
INSTANTIATE_TEST_SUITE_P(Keyed, HostsAnywhere, testing::Bool());

TEST_P(HostsAnywhere, AnAliasPointsADeadLobbyAtAMember) {
  start("alice");
  start("bob", {.alias = "lobby.example.com = alice, master.example.com=10.0.0.9"});
  EXPECT_EQ(address_in(relan_gethostbyname("Lobby.Example.com")), "10.0.0.1");
  EXPECT_EQ(address_in(relan_gethostbyname("master.example.com")), "10.0.0.9");
  EXPECT_EQ(address_in(relan_gethostbyname("other.example.com")), "error 11001");
}

TEST_F(Hosts, ThePlayersSwitchReplacesThePortsOwn) {
  // NOLINTBEGIN(concurrency-mt-unsafe)
  setenv("GAME_NAME", " \"carol\" ", 1);
  setenv("GAME_URL", " ", 1);
  start("alice", {.prefix = "GAME_"});
  EXPECT_EQ(relan_gethostname(buffer.data(), 100), 0);
  EXPECT_STREQ(buffer.data(), "carol");
  EXPECT_EQ(address_in(relan_gethostbyname("carol")), "10.0.0.1");

  setenv("RELAN_PORTMAP", "3074", 1);
  relan_host_use(nullptr);
  relan_WSAData data{};
  EXPECT_EQ(relan_WSAStartup(0x0202, &data), RELAN_WSASYSNOTREADY);
  EXPECT_THAT(log, ElementsAre(HasSubstr("bad RELAN_PORTMAP '3074'")));
  for (const char* name : {"GAME_NAME", "GAME_URL", "RELAN_PORTMAP"}) unsetenv(name);
  // NOLINTEND(concurrency-mt-unsafe)
}

TEST_F(Hosts, AnOfflineHostHasNoAdapter) {
  start("alice", {.offline = "1"});
  uint32_t size = 0;
  EXPECT_EQ(relan_GetAdaptersInfo(nullptr, &size), uint32_t{RELAN_ERROR_NO_DATA});
  EXPECT_EQ(relan_socket(RELAN_AF_INET, RELAN_SOCK_DGRAM, 0), RELAN_INVALID_SOCKET);
  EXPECT_EQ(relan_WSAGetLastError(), RELAN_WSAENETDOWN);
}

TEST_F(Hosts, NetdropDropsOnlyUnicastAndCountsIt) {
  relan_host* alice = start("alice", {.netdrop = "1"});
  const relan_SOCKET to = bound(RELAN_SOCK_DGRAM, 7);
  start("bob");
  const relan_SOCKET from = bound(RELAN_SOCK_DGRAM, 0);
  EXPECT_EQ(send(from, {1, 7}) + send(from, {255, 7}), 2);
  EXPECT_EQ(receive(to), 1);
  EXPECT_EQ(receive(to), -RELAN_WSAETIMEDOUT);
  EXPECT_EQ(relan_host_drops(alice, buffer.data(), buffer.size()), RELAN_OK);
  EXPECT_STREQ(buffer.data(), "netdrop=1");
}

TEST_P(HostsAnywhere, ADestroyedHostStillSendsWhatItHadQueued) {
  start("alice");
  const relan_SOCKET listener = bound(RELAN_SOCK_STREAM, 7);
  relan_listen(listener, 1);
  relan_host* bob = start("bob");
  const relan_SOCKET client = bound(RELAN_SOCK_STREAM, 0);
  const std::string data(kMiB, 'x');
  ASSERT_EQ(relan_connect(client, Name(1, 7).get(), 16), 0);
  ASSERT_EQ(relan_send(client, data.data(), static_cast<int>(data.size()), 0), static_cast<int>(data.size()));
  ASSERT_EQ(relan_host_destroy(bob), RELAN_OK);
  EXPECT_EQ(relan_host_destroy(bob), RELAN_INVALID);
  EXPECT_EQ(relan_host_use(bob), RELAN_INVALID);

  const relan_SOCKET server = relan_accept(listener, nullptr, nullptr);
  size_t total = 0;
  int size = 0;
  while ((size = receive(server)) > 0) total += static_cast<size_t>(size);
  EXPECT_EQ(size, 0);
  EXPECT_EQ(total, data.size());
}

TEST_P(HostsAnywhere, MembersThatDieDoNotDisturbTheOneThatGoesOnSending) {
  start("host");
  const relan_SOCKET host = bound(RELAN_SOCK_DGRAM, 7);
  for (const char* name : {"two", "three", "four"}) {
    start(name);
    relan_sim_cut(name, 3'600'000);
  }
  relan_host_destroy(start("gone"));
  for (int round = 0; round < 5; ++round) {
    for (uint8_t member = 2; member <= 5; ++member) EXPECT_EQ(send(host, {member, 7}), 1);
    EXPECT_EQ(receive(host), -RELAN_WSAETIMEDOUT);
  }
  const uint64_t before = relan_time_ms();
  start("fifth");
  send(bound(RELAN_SOCK_DGRAM, 0), {1, 7});
  EXPECT_EQ(receive(host), 1);
  EXPECT_LT(relan_time_ms() - before, 100U);
}

TEST_F(Hosts, LoopsThatNeverWaitStillGetTheirAnswers) {
  start("alice");
  relan_listen(bound(RELAN_SOCK_STREAM, 7), 1);
  const relan_SOCKET datagrams = bound(RELAN_SOCK_DGRAM, 7);
  start("bob");
  const relan_SOCKET client = bound(RELAN_SOCK_STREAM, 0);
  uint32_t on = 1;
  relan_ioctlsocket(client, RELAN_FIONBIO, &on);
  do {
    ASSERT_EQ(relan_connect(client, Name(1, 7).get(), 16), RELAN_SOCKET_ERROR);
  } while (relan_WSAGetLastError() != RELAN_WSAEISCONN);

  const relan_sim_line near{sizeof near, 1};
  relan_sim_set_line(nullptr, &near);
  send(bound(RELAN_SOCK_DGRAM, 0), {1, 7});
  for (int ready = 0; ready != 2;) {
    relan_fd_set read{1, {datagrams}};
    relan_fd_set write = read;
    ready = relan_select(0, &read, &write, nullptr, nullptr);
    ASSERT_GT(ready, 0);
  }
}

TEST_F(Hosts, MembersWhoNeverSayHelloDelayOnlyTheStartAndNotForLong) {
  bool over = false;
  spawn([&] {
    const relan_room_options silent{.size = sizeof silent, .tag = 0x0A};
    for (relan_room* last = nullptr;; relan_sleep(300)) {
      if (over) return;
      relan_room* next = relan_room_join(invite_on("mallory").c_str(), &silent);
      relan_sleep(50);
      relan_room_leave(std::exchange(last, next));
    }
  });
  relan_sleep(1000);
  const uint64_t before = relan_time_ms();
  start("alice");
  const uint64_t started = relan_time_ms();
  uint32_t size = 0;
  relan_GetAdaptersInfo(nullptr, &size);
  EXPECT_LT(started - before, 5000U);
  EXPECT_EQ(relan_time_ms(), started);
  over = true;
  join_all();
}

TEST_F(Hosts, AsyncSelectPostsEachEventOnceUntilItIsArmedAgain) {
  relan_host* alice = start("alice");
  const relan_SOCKET listener = bound(RELAN_SOCK_STREAM, 7);
  relan_listen(listener, 1);
  ASSERT_EQ(relan_WSAAsyncSelect(listener, this, kMessage, RELAN_FD_ACCEPT | RELAN_FD_READ | RELAN_FD_CLOSE),
            0);
  start("bob");
  const relan_SOCKET refused = bound(RELAN_SOCK_STREAM, 0);
  relan_WSAAsyncSelect(refused, this, kMessage, RELAN_FD_CONNECT);
  EXPECT_EQ(relan_connect(refused, Name(1, 8).get(), 16), RELAN_SOCKET_ERROR);
  EXPECT_THAT(messages(), ElementsAre(std::pair(refused, RELAN_WSAECONNREFUSED << 16 | RELAN_FD_CONNECT)));
  const relan_SOCKET client = bound(RELAN_SOCK_STREAM, 0);
  ASSERT_EQ(relan_connect(client, Name(1, 7).get(), 16), 0);

  relan_host_use(alice);
  EXPECT_THAT(messages(), ElementsAre(std::pair(listener, RELAN_FD_ACCEPT)));
  const relan_SOCKET server = relan_accept(listener, nullptr, nullptr);
  relan_send(client, "a", 1, 0);
  relan_send(client, "b", 1, 0);
  EXPECT_THAT(messages(), ElementsAre(std::pair(server, RELAN_FD_READ)));
  relan_recv(server, buffer.data(), 1, 0);
  relan_closesocket(client);
  EXPECT_THAT(messages(), ElementsAre(std::pair(server, RELAN_FD_READ), std::pair(server, RELAN_FD_CLOSE)));
}

TEST_F(Hosts, AsyncLookupsPostTheirAnswerOrTheSizeThatItNeeds) {
  start("alice");
  relan_handle request = relan_WSAAsyncGetHostByName(this, kMessage, "alice", buffer.data(), 8);
  EXPECT_EQ(relan_WSACancelAsyncRequest(request), RELAN_SOCKET_ERROR);
  EXPECT_EQ(relan_WSAGetLastError(), RELAN_WSAEALREADY);
  const auto [id, lparam] = messages().at(0);
  EXPECT_EQ(id, reinterpret_cast<uintptr_t>(request));
  EXPECT_EQ(lparam >> 16, RELAN_WSAENOBUFS);

  relan_WSAAsyncGetHostByName(this, kMessage, "alice", buffer.data(), lparam & 0xFFFF);
  EXPECT_EQ(messages().at(0).second >> 16, 0);
  EXPECT_EQ(address_in(reinterpret_cast<relan_hostent*>(buffer.data())), "10.0.0.1");
  relan_WSAAsyncGetHostByName(this, kMessage, "nobody", buffer.data(), 1024);
  EXPECT_EQ(messages().at(0).second >> 16, RELAN_WSAHOST_NOT_FOUND);
  relan_WSAAsyncGetServByPort(this, kMessage, relan_htons(80), "tcp", buffer.data(), 1024);
  EXPECT_EQ(messages().size(), 1U);
  EXPECT_STREQ(reinterpret_cast<relan_servent*>(buffer.data())->s_name, "http");
}

TEST_F(Hosts, OnTheMachinesOwnNetworkAnAsyncLookupHasAThreadAndEndsWithWinSock) {
  relan_sim_end();
  relan_host_use(relan_host_create(nullptr));
  relan_WSAData data{};
  ASSERT_EQ(relan_WSAStartup(0x0101, &data), 0);
  ASSERT_NE(relan_WSAAsyncGetHostByName(this, kMessage, "localhost", buffer.data(), 1024), nullptr);
  relan_window_message message{};
  ASSERT_EQ(relan_next_window_message(&message, RELAN_FOREVER), 1);
  EXPECT_EQ(address_in(reinterpret_cast<relan_hostent*>(buffer.data())), "127.0.0.1");

  relan_WSAAsyncGetHostByName(this, kMessage, "localhost", buffer.data(), 1024);
  relan_WSACleanup();
  buffer.fill(0);
  relan_sleep(10);
  while (relan_sim_begin(nullptr) == RELAN_AGAIN) relan_sleep(1);
  EXPECT_EQ(buffer, decltype(buffer)());
}

TEST_F(Hosts, ABlockingHookCanCancelTheCall) {
  static relan_SOCKET s = 0;
  static int calls = 0;
  start("alice");
  s = bound(RELAN_SOCK_DGRAM, 7);
  calls = 0;
  const auto hook = [] {
    EXPECT_EQ(relan_WSAIsBlocking(), 1);
    EXPECT_EQ(relan_recv(s, nullptr, 0, 0) * relan_WSAGetLastError(), -RELAN_WSAEINPROGRESS);
    return ++calls == 3 ? relan_WSACancelBlockingCall() : 0;
  };
  ASSERT_NE(relan_WSASetBlockingHook(hook), nullptr);
  EXPECT_EQ(receive(s), -RELAN_WSAEINTR);
  EXPECT_EQ(relan_WSAUnhookBlockingHook() + relan_WSAIsBlocking(), 0);
  EXPECT_EQ(receive(s), -RELAN_WSAETIMEDOUT);
  EXPECT_EQ(calls, 3);
  EXPECT_EQ(relan_WSACancelBlockingCall(), RELAN_SOCKET_ERROR);
}

TEST_P(HostsAnywhere, SapFindsAServiceUntilItsSocketIsClosed) {
  start("alice");
  const relan_SOCKET server = relan_socket(RELAN_AF_IPX, RELAN_SOCK_SEQPACKET, RELAN_NSPROTO_SPX);
  const relan_sockaddr_ipx name = winsock::to_ipx({kAnyAddress, 0x5000});
  ASSERT_EQ(relan_bind(server, reinterpret_cast<const relan_sockaddr*>(&name), sizeof name), 0);
  ASSERT_EQ(relan_sap_advertise(server, 0x1234, "ARENA") + relan_listen(server, 1), 0);
  start("bob");
  std::array<relan_sap_service, 2> found{};
  EXPECT_EQ(relan_sap_find(0x4321, found.data(), 2, 2000), 0);
  ASSERT_EQ(relan_sap_find(0xFFFF, found.data(), 2, 2000), 1);
  EXPECT_STREQ(found[0].name, "ARENA");
  const relan_SOCKET client = relan_socket(RELAN_AF_IPX, RELAN_SOCK_SEQPACKET, RELAN_NSPROTO_SPX);
  EXPECT_EQ(relan_connect(client, reinterpret_cast<const relan_sockaddr*>(&found[0].address), sizeof name),
            0);
  relan_closesocket(server);
  EXPECT_EQ(relan_sap_find(0x1234, found.data(), 1, 2000), 0);
}

}  // namespace
}  // namespace relan::test::api_host_test
