// Tests Blur's discovery and bdDTLS. The replies were captured from the game: the second by the BlurLink
// project, which changed its name and addresses. The handshake's bytes were computed by a separate
// implementation of the same protocol description.
#include <gtest/gtest.h>

#include <set>

#include "games/blur/protocol/reliable_channel.h"
#include "games/blur/protocol/router.h"
#include "support/bytes.h"
#include "support/random.h"

namespace relan::blur::blur_transport_test {
namespace {

using namespace std::chrono_literals;
using Kind = DtlsRouter::Event::Kind;

Bytes unhex(std::string text) {
  std::erase(text, ' ');
  Bytes bytes;
  for (size_t at = 0; at < text.size(); at += 2) bytes.push_back(test::hex(text.substr(at, 2)).at(0));
  return bytes;
}

Bytes mac_reply() {
  return unhex(
      "0f000000 0000002c 02000000 3f8f66df 936453b0 380f1601 9ef9f2d8 00000000 bcfc71d0 79141b82 00f85020 "
      "05000000 "
      "62006c00 75007200 00000000 00000000 00000000 00000000 00000000 00000000 00005020 00000001 00000000 "
      "00000000 "
      "e2cf6e9e c2993320 8e29be86 48c7670b ac41c18e c3673dbd c0a8b102 020c647e 3913020c c0a84013 020c00ff "
      "00ff0000 "
      "010a0100 bdcd64be 0b000000 00000000");
}

LanReply game() { return std::get<LanReply>(parse_discovery(mac_reply())); }

TEST(BlurDiscovery, TheReplyFromAMac) {
  const LanReply reply = game();
  EXPECT_EQ(encode(reply), mac_reply());
  EXPECT_EQ(to_hex(reply.nonce) + " " + to_hex(reply.at_14) + " " + to_hex(reply.player_id) + " " +
                to_hex(reply.record_id),
            "3f8f66df936453b0 380f1601 9ef9f2d800000000 bcfc71d079141b82");
  EXPECT_EQ(to_hex(reply.key.id) + " " + to_hex(reply.key.secret),
            "e2cf6e9ec2993320 8e29be8648c7670bac41c18ec3673dbd");
  EXPECT_EQ(to_string(reply.address), "192.168.177.2:3074, 100.126.57.19:3074, 192.168.64.19:3074");
  EXPECT_EQ(std::tuple(reply.display_name(), reply.max_players, reply.players, reply.event,
                       reply.playlist_version, reply.flags, reply.address.nat_type, reply.network_version),
            std::tuple("blur", 10, 1, 0xBE64CDBDU, 11, 0, 1, 0x0F000000U));
  LanReply ours;
  ours.set_name("blur");
  EXPECT_EQ(std::tie(ours.record_id, ours.name, ours.at_28, ours.at_50),
            std::tie(reply.record_id, reply.name, reply.at_28, reply.at_50));
  EXPECT_EQ(encode(LanRequest{.nonce = reply.nonce}),
            unhex("0f000000 0000002c 01000000 3f8f66df 936453b0 01000000"));
}

TEST(BlurDiscovery, TheReplyFromWindows) {
  const Bytes bytes = unhex(
      "0f000000 0000002c 02000000 8a656eb7 0adfd318 00000000 c41e6786 00000000 cc430441 f35614e3 00f85c02 "
      "05000000 "
      "48006f00 73007400 00000000 00000000 00000000 00000000 00000000 00000000 00000e00 19355577 00000000 "
      "00000000 "
      "cfb116d1 397e9b89 c993e643 cf6784db a390b670 8e7ef493 c0a8000a 020c0a00 000a020c 00ff00ff 000000ff "
      "00ff0000 "
      "01140177 00000000 0b000201 a837ef2d");
  const LanReply reply = std::get<LanReply>(parse_discovery(bytes));
  EXPECT_EQ(encode(reply), bytes);
  EXPECT_EQ(to_hex(reply.player_id) + " " + to_hex(reply.record_id) + " " + to_hex(reply.at_28) + " " +
                to_hex(reply.at_9b),
            "c41e678600000000 cc430441f35614e3 00f85c0205000000 01a837ef2d");
  EXPECT_EQ(to_hex(reply.key.id) + " " + to_hex(reply.key.secret),
            "cfb116d1397e9b89 c993e643cf6784dba390b6708e7ef493");
  EXPECT_EQ(to_string(reply.address), "192.168.0.10:3074, 10.0.0.10:3074");
  EXPECT_EQ(std::tuple(reply.display_name(), reply.max_players, reply.players, reply.at_93, reply.event,
                       reply.playlist_version, reply.flags),
            std::tuple("Host", 20, 1, 0x77, 0U, 11, LanReply::kCustomRace));
  const Bytes asked = unhex("0f000000 0000002c 01000000 8a656eb7 0adfd318 01000000");
  EXPECT_EQ(std::get<LanRequest>(parse_discovery(asked)).nonce, reply.nonce);
}

TEST(BlurDiscovery, Identifiers) {
  EXPECT_EQ(to_hex(tiger({})), "3293ac630c13f0245f92bbb1766e16167a4e58492dde73f3");
  EXPECT_EQ(game().address.id(), 0xD8F2F99EU);
  CommonAddress address{{Endpoint{ipv4(10, 77, 0, 1), 3074}, kUnset, kUnset}};
  EXPECT_EQ(address.id(), 0x3A9A7150U);
  address.external = {ipv4(10, 77, 0, 2), 3074};
  EXPECT_EQ(address.id(), 0x0140197BU);
}

TEST(BlurDiscovery, VersionsNamesAndPlaces) {
  LanReply reply = game();
  EXPECT_EQ(version_problem(reply), std::nullopt);
  EXPECT_TRUE(should_answer(reply, {.network_version = 1, .slots_needed = 9}) &&
              !should_answer(reply, {.slots_needed = 10}));
  reply.playlist_version = 12;
  EXPECT_EQ(version_problem(reply), "the host's playlist version is newer (12, not 11)");
  // A little-endian comparison would report this version as newer.
  reply.network_version = 0x0E000001;
  EXPECT_EQ(version_problem(reply), "the host's network version is older (0e000001, not 0f000000)");
  reply.name = block_of<32>(test::hex("e9 00 1b 00 e5 65"));
  EXPECT_EQ(reply.display_name(), "\u00E9\uFFFD\u65E5");
}

// The two ends of the precomputed handshake. Sent datagrams are queued until the test delivers them.
class BlurRouter : public testing::Test {
 protected:
  struct End {
    End(Endpoint own, const CommonAddress& advertised, Tag tag, uint8_t scalar,
        std::optional<Variants> only = {})
        : endpoint(own),
          address(advertised),
          router({advertised, game().key,
                  [tag, scalar, draws = 0](MutableBytes bytes) mutable {
                    // The router's first two draws are its probe and cookie secrets.
                    for (size_t i = 0; i < bytes.size(); ++i)
                      bytes[i] = draws < 2 ? static_cast<uint8_t>(i) : scalar;
                    if (bytes.size() == 2)
                      std::ranges::copy(Block<2>{static_cast<uint8_t>(tag), static_cast<uint8_t>(tag >> 8)},
                                        bytes.begin());
                    if (bytes.size() == 2) ++tag;
                    ++draws;
                  },
                  [this](Endpoint, ByteView datagram) { sent.push_back(test::copy(datagram)); }, only}) {}

    std::vector<Kind> events() {
      std::vector<Kind> kinds;
      while (const auto event = router.poll_event()) kinds.push_back(event->kind);
      return kinds;
    }

    Endpoint endpoint;
    CommonAddress address;
    std::vector<Bytes> sent;
    DtlsRouter router;
  };

  static End make_client(Tag tag = 0x1234, std::optional<Variants> only = {}) {
    const Endpoint own{ipv4(192, 168, 64, 20), 3074};
    return {own, {{own, kUnset, kUnset}}, tag, 0x11, only};
  }

  // Delivers the last datagram that `from` sent, and discards the earlier datagrams.
  Bytes pass(End& from, End& to) {
    Bytes last = std::exchange(from.sent, {}).back();
    to.router.handle_datagram(from.endpoint, last, now);
    return last;
  }

  // Runs the handshake up to the CookieEcho, and returns that packet undelivered.
  CookieEcho begin(End& joiner) {
    joiner.router.connect(host.address, now);
    for (int i = 0; i < 2; ++i) {
      pass(joiner, host);
      pass(host, joiner);
    }
    return std::get<CookieEcho>(parse_packet(joiner.sent.back()).value());
  }

  void handshake(End& joiner) {
    begin(joiner);
    pass(joiner, host);
    pass(host, joiner);
    joiner.events();
    host.events();
  }

  // Returns whether `to` accepts a Data packet from `from`.
  bool carries(End& from, End& to) {
    to.events();
    from.router.send(to.address.id(), packet);
    return !from.sent.empty() && !pass(from, to).empty() && to.events() == std::vector{Kind::kPacket};
  }

  Time now = Time(1000s);
  Bytes packet = unhex("0b00010237000d000000aabbcc");
  End host{game().address.local[2], game().address, 0xABCD, 0x22};
  End client = make_client();
};

TEST_F(BlurRouter, TheComputedJoin) {
  const std::string init_ack =
      "02023412 0000e803 0000db67 689ecdab cdab3412 00000000 c0a84014 020ce2cf 6e9ec299 3320";
  const std::string probe = "02001e 8c9d31d4 cafb0568 9f9ef9f2 d8c0a840 14020cc0 a8401302 0c";
  client.router.connect(host.address, now);
  EXPECT_EQ(client.sent.size(), 3U);
  EXPECT_EQ(pass(client, host), unhex("0d" + probe));
  EXPECT_EQ(pass(host, client), unhex("0c" + probe));
  EXPECT_EQ(pass(client, host), unhex("01020000 00003412 e2cf6e9e c2993320"));
  EXPECT_EQ(pass(host, client), unhex(init_ack));
  EXPECT_EQ(pass(client, host), unhex("0302cdab 0000" + init_ack +
                                      "c0a84014 020c00ff 00ff0000 00ff00ff 000000ff 00ff0000 01e2cf6e "
                                      "9ec29933 20304403 02070002 011c021d "
                                      "00fb3a3d ee2b3e3b dc3e15d8 cb699b58 2c33666a 6ade4f9f 1fe3387a "
                                      "bd021c73 d8b72cb1 a7c067dc 0adaf130 "
                                      "acecafbf 859b12ce 90b11e66 1892bf" +
                                      std::string(60, '0')));
  EXPECT_EQ(pass(host, client),
            unhex("04023412 00003043 03020700 02011c02 1c7f52d4 288c85fe ada84bf3 8d0e73bb 4dcd9cc8 15815243 "
                  "aa1932be "
                  "7f021c2b 74a84cfe b088e82f 68e324fb 9277b7e8 1838b40f cbc2259d 69ecbb" +
                  std::string(62, '0') + "e2cf6e9ec2993320"));
  EXPECT_EQ(ReliableChannel::unreliable(MessageId::kKeepAlive, unhex("aabbcc")), packet);
  client.router.send(host.address.id(), packet);
  EXPECT_EQ(client.sent.back(), unhex("0602cdab01003a43d4b1760e49a10b00e3cd599ecf9933204874a29fc3983221"));
  EXPECT_EQ(encode(DtlsError{0x1234, 0, game().key.id}), unhex("05023412 000000e2 cf6e9ec2 993320"));
}

TEST(BlurCipher, EachVariantIsSealedAsComputedAndIsDetected) {
  const auto pair_of = [](uint8_t byte) {
    return KeyPair::make([&](MutableBytes bytes) { std::ranges::fill(bytes, byte); });
  };
  const Coordinate shared = pair_of(0x11).agree(pair_of(0x22).public_key).value();
  EXPECT_EQ(to_hex(shared), "02db02de25010f4dc1a043e224366f9610c97e36b7fbcc126eee2235");
  EXPECT_EQ(to_hex(tiger({shared, game().key.secret})), "5f1655b2ed1f435175b406ba9efaebdf6e062c26b43c3251");
  EXPECT_EQ(to_hex(tiger({shared, Block<16>()})), "143dfc64579ae2d859fef4f8f1e160e23f1b63c800b02d5e");
  EXPECT_EQ(to_hex(tiger({Block<4>{1}})).substr(0, 16), "cd305316b8f4a516");
  const std::map<std::string, std::string> computed{
      {"K1 M1 T1", "0602cdab01003a43d4b1760e49a10b00e3cd599ecf9933204874a29fc3983221"},
      {"K1 M2 T1", "0602cdab010080de3765931056780b00e3cd599ecf9933204874a29fc3983221"},
      {"K1 M1 T2", "0602cdab0100df0944ca0acd71be0b00cbfb6a09c9f36b63fbe3a428f6220798"},
      {"K2 M1 T1", "0602cdab010082551e693641a3d20b00e3cd599ecf9933204874a29fc3983221"}};
  const Bytes packet = unhex("0b00010237000d000000aabbcc");
  std::map<std::string, std::string> ours;
  for (uint8_t number = 0; number < Variants::kCount; ++number) {
    const Variants variants = Variants::numbered(number);
    const Bytes sealed = DataCipher(shared, game().key, variants).seal(0xABCD, packet);
    if (computed.contains(variants.name())) ours[variants.name()] = to_hex(sealed);
    DataCipher detecting(shared, game().key, std::nullopt);
    EXPECT_EQ(std::get<Bytes>(detecting.open(0xABCD, std::get<DataPacket>(parse_packet(sealed).value()))),
              packet);
    EXPECT_EQ(detecting.seal(0xABCD, packet), sealed) << "it answers in kind";
  }
  EXPECT_EQ(ours, computed);
}

TEST(BlurCipher, TheWindowIs32AndFollowsTheCounterRound) {
  DataCipher sender({}, {}, Variants{.triple_des = true});
  DataCipher receiver({}, {}, std::nullopt);
  std::vector<Bytes> sealed(70001);
  for (Bytes& one : std::span(sealed).subspan(1))
    one = sender.seal(7, ReliableChannel::unreliable(MessageId::kCar));
  const auto accepts = [&](size_t number) {
    return receiver.open(7, std::get<DataPacket>(parse_packet(sealed[number]).value())).index() == 0;
  };
  EXPECT_TRUE(accepts(40) && accepts(9) && !accepts(8) && !accepts(9) && !accepts(40) && accepts(39));
  EXPECT_TRUE(accepts(30000) && accepts(60000) && accepts(65540) && accepts(65530) && !accepts(65530) &&
              accepts(70000));
  EXPECT_FALSE(accepts(70000 - 65536 + 1)) << "it seems to be the next, but not to the cipher";
}

TEST(BlurPackets, AKeyOfAnyLengthIsRead) {
  test::Random random(1);
  std::set<uint8_t> lengths;
  for (int i = 0; i < 2000 && lengths.size() < 4; ++i) {
    const PublicKey key = KeyPair::make([&](MutableBytes bytes) {
                            std::ranges::copy(random.bytes(28), bytes.begin());
                          }).public_key;
    const Bytes bytes = encode(CookieAck{1, key});
    lengths.insert(bytes[7]);
    ASSERT_EQ(std::get<CookieAck>(parse_packet(bytes).value()).key, key);
  }
  EXPECT_EQ(lengths, (std::set<uint8_t>{0x42, 0x43, 0x44, 0x45}));
}

TEST_F(BlurRouter, ForgeriesAndAFloodOfInitsLeaveNothing) {
  const CookieEcho good = begin(client);
  const auto expect_dropped = [&](Drop why, Bytes bytes, Endpoint from, Duration later = {}) {
    const uint64_t before = host.router.drops()[why];
    host.router.handle_datagram(from, bytes, now + later);
    EXPECT_EQ(host.router.drops()[why], before + 1) << name(why);
  };
  const auto changed = [&](const std::function<void(CookieEcho&)>& change) {
    CookieEcho echo = good;
    change(echo);
    return encode(echo);
  };
  const Endpoint own = client.endpoint;
  expect_dropped(Drop::kBadCookie, changed([](CookieEcho& echo) { echo.cookie.signature[3] ^= 1; }), own);
  expect_dropped(Drop::kBadCookie, changed([](CookieEcho& echo) { ++echo.cookie.initiator; }), own);
  expect_dropped(Drop::kBadCookie, encode(good), {own.address, 1});
  expect_dropped(Drop::kBadCookie, encode(good), own, 60s);
  expect_dropped(Drop::kBadKey, changed([](CookieEcho& echo) { echo.key.y[9] ^= 1; }), own);
  expect_dropped(Drop::kBadKey, changed([](CookieEcho& echo) { echo.key = {}; }), own);
  expect_dropped(Drop::kOwnIdentity, changed([&](CookieEcho& echo) { echo.address = host.address; }), own);
  expect_dropped(Drop::kOthersProbe, encode(Probe{.target = 5}), own);
  expect_dropped(Drop::kBadProbe, encode(Probe{.is_answer = true}), own);
  for (const size_t size : {0U, 5U, 176U, 178U}) {
    Bytes bytes = encode(good);
    bytes.resize(size);
    expect_dropped(Drop::kMalformed, bytes, own);
  }
  EXPECT_TRUE(host.sent.empty());
  for (uint16_t port = 1; port <= 5000; ++port)
    host.router.handle_datagram({own.address, port}, encode(Init{port}), now);
  EXPECT_EQ(std::tuple(host.sent.size(), host.router.associations(), host.router.next_deadline()),
            std::tuple(5000U, 0U, kNever));
  host.router.handle_datagram(own, encode(good), now + 59s);
  EXPECT_EQ(host.events(), std::vector{Kind::kEstablished});
}

TEST_F(BlurRouter, NoChangedOrRepeatedDataIsTakenOrUsesItsNumberUp) {
  handshake(client);
  client.router.send(host.address.id(), packet);
  for (size_t bit = 0; bit < 8 * client.sent.back().size(); ++bit) {
    Bytes bytes = client.sent.back();
    bytes[bit / 8] ^= static_cast<uint8_t>(1 << bit % 8);
    host.router.handle_datagram(client.endpoint, bytes, now);
  }
  EXPECT_TRUE(host.events().empty());
  host.router.handle_datagram(client.endpoint, pass(client, host), now);
  EXPECT_EQ(host.events(), std::vector{Kind::kPacket});
  EXPECT_EQ(host.router.drops()[Drop::kReplay], 1U);
}

TEST_F(BlurRouter, CopiesOfTheHandshakeChangeNothing) {
  const Bytes echo = encode(begin(client));
  pass(client, host);
  const Bytes ack = pass(host, client);
  EXPECT_TRUE(carries(client, host));
  host.router.handle_datagram(client.endpoint, echo, now);
  client.events();
  EXPECT_EQ(pass(host, client), ack);
  EXPECT_TRUE(host.events().empty() && client.events().empty());
  EXPECT_TRUE(carries(client, host) && carries(host, client));
}

TEST_F(BlurRouter, APeerThatRestartsGetsANewAssociation) {
  const Bytes old_echo = encode(begin(client));
  pass(client, host);
  End again = make_client(0x4321);
  handshake(again);
  host.router.handle_datagram(client.endpoint, old_echo, now);
  EXPECT_TRUE(host.sent.empty());
  EXPECT_TRUE(carries(again, host) && carries(host, again));
}

TEST_F(BlurRouter, ARestartTakesNobodyElsesIdentity) {
  handshake(client);
  const Endpoint elsewhere{client.endpoint.address, 9};
  End stranger{elsewhere, {{elsewhere, kUnset, kUnset}}, 5, 0x33};
  handshake(stranger);
  End thief{elsewhere, client.address, 77, 0x33};
  begin(thief);
  pass(thief, host);
  EXPECT_EQ(host.router.drops()[Drop::kIdentityTaken], 1U);
  EXPECT_TRUE(carries(client, host));
}

TEST_F(BlurRouter, BothOpenAtOnceInAnyOrder) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    test::Random random(seed);
    End one{game().address.local[2], game().address, 0xABCD, 0x22};
    End other = make_client();
    one.router.connect(other.address, now);
    other.router.connect(one.address, now);
    for (int second = 0; second < 3; ++second) {
      while (!one.sent.empty() || !other.sent.empty()) {
        const bool forth = other.sent.empty() || (!one.sent.empty() && random.one_in(2));
        End& from = forth ? one : other;
        const auto chosen = from.sent.begin() + static_cast<ptrdiff_t>(random.below(from.sent.size()));
        const Bytes bytes = test::copy(*chosen);
        if (!random.one_in(5)) from.sent.erase(chosen);
        (forth ? other : one).router.handle_datagram(from.endpoint, bytes, now);
      }
      now += DtlsRouter::kResendInterval;
      one.router.handle_timeout(now);
      other.router.handle_timeout(now);
    }
    ASSERT_TRUE(carries(one, other) && carries(other, one)) << seed;
  }
}

TEST_F(BlurRouter, GivesUpAfterFourRoundsOfProbesOrSixTransmissions) {
  const auto time_to_fail = [&] {
    const Time start = now;
    for (; client.router.associations() > 0; client.router.handle_timeout(now)) {
      client.events();
      now = client.router.next_deadline();
    }
    return now - start;
  };
  client.router.connect(host.address, now);
  EXPECT_EQ(time_to_fail(), 3600ms);
  EXPECT_EQ(std::pair(client.sent.size(), client.events()),
            std::pair(size_t{12}, std::vector{Kind::kUnreachable}));
  begin(client);
  EXPECT_EQ(time_to_fail(), 6060ms);
  EXPECT_EQ(std::pair(client.sent.size(), client.events()),
            std::pair(size_t{6}, std::vector{Kind::kCookieUnanswered}));
}

TEST(BlurReliableChannel, ReliableMessagesArriveOnceAndInOrder) {
  test::Random random(1);
  Drops drops;
  std::array<std::vector<Bytes>, 2> in_flight;
  const auto output = [&](size_t way) {
    return [&, way](ByteView packet) { in_flight[way].push_back(test::copy(packet)); };
  };
  std::array ends{ReliableChannel(output(0), drops), ReliableChannel(output(1), drops)};
  std::vector<Bytes> sent;
  std::vector<Bytes> received;
  Time now;
  for (const size_t size : {0U, 1024U, 1025U, 65525U, 7U})
    ends[0].send_reliably(MessageId::kRoster, sent.emplace_back(test::noise(size)), now);
  for (; ends[0].next_deadline() != kNever; ends[0].handle_timeout(now += 100ms)) {
    for (size_t way = 0; way < 2; ++way) {
      const std::vector<Bytes> packets = std::exchange(in_flight[way], {});
      for (size_t i = 0; i < packets.size(); ++i) {
        for (RaceMessage& message :
             ends[1 - way].handle(Fragment::parse(packets[random.below(packets.size())]).value(), now))
          received.push_back(std::move(message.body));
      }
    }
  }
  EXPECT_TRUE(received == sent);
  EXPECT_EQ(drops.summary(), "");
}

}  // namespace
}  // namespace relan::blur::blur_transport_test
