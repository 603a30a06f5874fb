#include "apps/reach/portmap/pcp_client.h"

#include <gtest/gtest.h>

#include <map>

namespace relan::portmap::pcp_client_test {
namespace {

using namespace std::chrono_literals;

constexpr Ipv4 kLocal = ipv4(192, 168, 1, 2);
constexpr Ipv4 kPublic = ipv4(203, 0, 113, 7);
constexpr Nonce kNonce{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};

Bytes copy_of(const Request& packet) { return {packet.view().begin(), packet.view().end()}; }

// A client, and a router that follows the two RFCs.
struct Home {
  Bytes answer_pcp(Reader& reader) {
    const uint8_t opcode = reader.u8();
    reader.skip(2);
    const uint32_t seconds = std::min(reader.u32(), longest_lease);
    EXPECT_EQ(IpEndpoint{reader.array<16>()}.ipv4(), kLocal);
    Request out;
    out.u8(2).u8(opcode | 0x80).u8(0);
    if (opcode == 0) return copy_of(out.u8(0).u32(0).u64(0).u64(0));
    const ByteView nonce = reader.bytes(12);
    const uint32_t protocol = reader.u32() >> 24;
    const uint16_t port = reader.u16();
    const bool refuses = seconds != 0 && protocol == pcp_refuses;
    const uint16_t granted = refuses ? 0 : update(protocol, reader.u16(), seconds);
    out.u8(refuses ? 8 : 0)
        .u32(seconds)
        .u64(0)
        .u64(0)
        .bytes(nonce)
        .u32(protocol << 24)
        .u16(port)
        .u16(granted);
    return copy_of(out.bytes(IpEndpoint::of({address}).ip));
  }

  Bytes answer_nat_pmp(Reader& reader) {
    const uint8_t opcode = reader.u8();
    Request out;
    out.u8(0).u8(opcode | 0x80).u16(address == kAnyAddress ? 3 : 0).u32(0);
    if (opcode == 0) return copy_of(out.u32(address.value));
    reader.skip(2);
    const uint16_t port = reader.u16();
    const uint16_t wanted = reader.u16();
    const uint32_t seconds = reader.u32();
    return copy_of(out.u16(port).u16(update(opcode == 2 ? 6 : 17, wanted, seconds)).u32(seconds));
  }

  uint16_t update(uint32_t protocol, uint16_t wanted, uint32_t seconds) {
    if (seconds != 0) return table[protocol] = wanted == taken_port ? 20000 : wanted;
    table.erase(protocol);
    return 0;
  }

  // Gives the router the requests so far, and returns its answers.
  std::vector<Bytes> exchange() {
    std::vector<Bytes> answers;
    for (const Bytes& request : std::exchange(requests, {})) {
      Reader reader(request);
      const bool is_pcp = reader.u8() == 2;
      if (is_pcp && speaks_pcp) {
        answers.push_back(answer_pcp(reader));
      } else if (speaks_nat_pmp) {
        answers.push_back(is_pcp ? Bytes{0, 0x80, 0, 1, 0, 0, 0, 0} : answer_nat_pmp(reader));
      }
    }
    return answers;
  }

  void deliver(const std::vector<Bytes>& answers) {
    for (const Bytes& answer : answers) client.handle_packet(answer, now);
  }

  Status finish() {
    while (client.is_busy()) {
      if (requests.empty()) client.handle_timeout(now = client.next_deadline());
      deliver(exchange());
    }
    return client.outcome().status;
  }

  Status map() {
    client.map(now);
    return finish();
  }

  bool speaks_pcp = true;
  bool speaks_nat_pmp = true;
  uint32_t pcp_refuses = 0;  // a protocol number
  uint16_t taken_port = 0;
  uint32_t longest_lease = UINT32_MAX;
  Ipv4 address = kPublic;
  std::map<uint32_t, uint16_t> table;  // the external port for each protocol number

  Time now;
  std::vector<Bytes> requests;
  PcpClient client{kLocal, {{Protocol::kTcp, 9000}, {Protocol::kUdp, 9001}}, kNonce, [this](ByteView packet) {
                     requests.emplace_back(packet.begin(), packet.end());
                   }};
};

Status mapped(Method method, Ipv4 address = kPublic, uint16_t tcp = 9000) {
  return {State::kMapped, method, IpEndpoint::of({address, tcp}), IpEndpoint::of({address, 9001})};
}

TEST(PcpClient, MapsRenewsAndRemovesWithoutWaiting) {
  for (const Method method : {Method::kPcp, Method::kNatPmp}) {
    Home home{.speaks_pcp = method == Method::kPcp};
    EXPECT_EQ(home.map(), mapped(method));
    home.table.clear();
    home.address = ipv4(203, 0, 113, 8);
    EXPECT_EQ(home.map(), mapped(method, home.address));
    EXPECT_EQ(home.table.size(), 2U);
    home.client.remove(home.now);
    home.finish();
    EXPECT_TRUE(home.table.empty());
    EXPECT_EQ(home.now, Time());
  }
}

TEST(PcpClient, KeepsThePortThatTheRouterChose) {
  Home home{.taken_port = 9000};
  EXPECT_EQ(home.map(), mapped(Method::kPcp, kPublic, 20000));
  home.taken_port = 0;
  EXPECT_EQ(home.map(), mapped(Method::kPcp, kPublic, 20000));
}

TEST(PcpClient, GivesUpOnASilentRouterWithinASecond) {
  Home home{.speaks_pcp = false, .speaks_nat_pmp = false};
  EXPECT_EQ(home.map(), Status{State::kNoAnswer});
  EXPECT_LE(home.now, Time(1s));
  home.client.remove(home.now);
  EXPECT_TRUE(home.requests.empty());
}

TEST(PcpClient, RepeatsLostRequests) {
  Home home;
  home.client.map(home.now);
  home.requests.clear();
  home.client.handle_timeout(home.now = home.client.next_deadline());
  home.deliver(home.exchange());
  home.requests.pop_back();
  EXPECT_EQ(home.finish(), mapped(Method::kPcp));
}

TEST(PcpClient, KeepsNoMappingBehindAnotherNat) {
  for (const Method method : {Method::kPcp, Method::kNatPmp}) {
    for (const Ipv4 address : {ipv4(10, 0, 0, 2), ipv4(100, 64, 0, 2), kAnyAddress}) {
      Home home{.speaks_pcp = method == Method::kPcp, .address = address};
      EXPECT_EQ(home.map(), (Status{State::kBehindAnotherNat, method}));
      EXPECT_TRUE(home.table.empty());
    }
  }
}

TEST(PcpClient, UndoesAPartialMapping) {
  Home home{.speaks_nat_pmp = false, .pcp_refuses = 17};
  EXPECT_EQ(home.map(), (Status{State::kRefused, Method::kPcp}));
  EXPECT_TRUE(home.table.empty());
}

TEST(PcpClient, AsksByNatPmpAfterARefusal) {
  EXPECT_EQ(Home{.pcp_refuses = 6}.map(), mapped(Method::kNatPmp));
  EXPECT_EQ((Home{.pcp_refuses = 6, .address = kAnyAddress}.map().state), State::kBehindAnotherNat);
}

TEST(PcpClient, RemovesMappingsWhoseAnswersAreStillInFlight) {
  Home home;
  home.client.map(home.now);
  home.deliver(home.exchange());
  const auto late = home.exchange();
  ASSERT_EQ(home.table.size(), 2U);
  home.client.remove(home.now);
  home.requests.clear();
  home.deliver(late);
  home.finish();
  EXPECT_TRUE(home.table.empty());
}

TEST(PcpClient, IgnoresAnotherNonce) {
  Home home;
  home.client.map(home.now);
  home.deliver(home.exchange());
  auto answers = home.exchange();
  for (Bytes& answer : answers) answer[24] ^= 1;
  home.deliver(answers);
  EXPECT_TRUE(home.client.is_busy());
}

TEST(PortMapSchedule, RenewsAtHalfTheGrantedLease) {
  Home home;
  home.map();
  EXPECT_EQ(Schedule().delay_after(home.client.outcome()), 10min);
  home.longest_lease = 120;
  home.map();
  EXPECT_EQ(Schedule().delay_after(home.client.outcome()), 1min);
}

TEST(PortMapSchedule, BacksOffUntilASuccess) {
  Schedule schedule;
  for (const int seconds : {2, 4, 8, 16, 32, 64, 128, 256, 300, 300}) {
    EXPECT_EQ(schedule.delay_after({}), std::chrono::seconds(seconds));
  }
  schedule.delay_after({mapped(Method::kUpnp)});
  EXPECT_EQ(schedule.delay_after({}), 2s);
}

}  // namespace
}  // namespace relan::portmap::pcp_client_test
