// What a keyed room protects against: the relay, the wire, strangers, and an invite that leaks later.
#include <gmock/gmock.h>

#include "core/crypto/noise.h"
#include "support/bare_relay.h"
#include "support/keyed_player.h"
#include "support/scripted_relay.h"

namespace relan::test::keyed_room_test {
namespace {

using namespace std::chrono_literals;
using paths::SealedType;
using room::Class;
using room::Drop;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

bool is_sealed(ByteView message, SealedType type) {
  const auto data = room::parse_data(message, room::Direction::kToClient);
  return data && Reader(data->payload).u8() == static_cast<uint8_t>(type);
}

Bytes last_of(const std::vector<Bytes>& messages, SealedType type) {
  const auto found = std::find_if(messages.rbegin(), messages.rend(),
                                  [&](const Bytes& message) { return is_sealed(message, type); });
  require(found != messages.rend());
  return *found;
}

ptrdiff_t count_of(const std::vector<Bytes>& messages, SealedType type) {
  return std::ranges::count_if(messages, [&](const Bytes& message) { return is_sealed(message, type); });
}

// Without UDP, so that every message crosses the links.
class KeyedPair : public testing::Test {
 protected:
  KeyedPlayer& join(const transport::ConnectionOptions& options = {}) {
    return keyed.join(Nat::kCone, {.connection = options, .has_udp = false});
  }
  void say(KeyedPlayer& from, Class message_class, room::Index to, std::string_view text) {
    from.send(message_class, to, bytes_of(text));
    keyed.room.settle();
  }

  KeyedRoom keyed;
  KeyedPlayer& alice = join();
  KeyedPlayer& bob = join();
};

TEST_F(KeyedPair, CarriesEachClassAndTheLinksShowNoneOfIt) {
  for (const Class message_class : {Class::kOrdered, Class::kDatagram, Class::kBulk}) {
    for (const room::Index to : {room::Index{1}, room::kEveryone}) {
      say(alice, message_class, to, "attack at dawn");
      ASSERT_EQ(bob.received.size(), 1U);
      EXPECT_EQ(bob.received[0].message_class, message_class);
      EXPECT_THAT(bob.take_texts(), ElementsAre("attack at dawn"));
    }
  }
  for (const Bytes& message : alice.link_output) {
    EXPECT_EQ(text_of(message).find("dawn"), std::string_view::npos);
    EXPECT_EQ(text_of(message).find(text_of(SimInternet::invite().secret->bytes())), std::string_view::npos);
  }
}

TEST_F(KeyedPair, DropsAndCountsReplayedAndForgedMessagesAndCarriesOn) {
  say(alice, Class::kOrdered, 1, "a");
  say(alice, Class::kBulk, 1, "b");
  say(alice, Class::kOrdered, room::kEveryone, "c");
  say(alice, Class::kBulk, room::kEveryone, "d");
  say(alice, Class::kDatagram, 1, "e");
  keyed.room.run_for(transport::KeyedMembership::kKeyPeriod);
  bob.take_texts();
  // The injected messages would upset the count in bob's ACKs, so the relay must not hear from him.
  bob.path.wires.back()->up.set_stalled(true);
  for (const SealedType type :
       {SealedType::kOrdered, SealedType::kBulk, SealedType::kOrderedBroadcast, SealedType::kBulkBroadcast,
        SealedType::kLinkFrames, SealedType::kOrderedKey, SealedType::kBulkKey}) {
    Bytes message = last_of(bob.link_input, type);
    bob.injected.push_back(message);
    ++message[3 + 7];  // the next counter
    bob.injected.push_back(message);
  }
  bob.injected.push_back(last_of(bob.link_input, SealedType::kHandshake));
  bob.injected.push_back(hex("11 00 00 0a 00 00 02"));  // a payload in the clear
  say(alice, Class::kOrdered, 1, "f");
  EXPECT_THAT(bob.take_texts(), ElementsAre("f"));
  EXPECT_EQ(bob.dropped(Drop::kReplayed), 8U);
  EXPECT_EQ(bob.dropped(Drop::kForged), 7U);
  EXPECT_EQ(bob.dropped(Drop::kMalformedPacket), 1U);
}

TEST_F(KeyedPair, ARemovedReliableMessageEndsThePeerRatherThanLeaveAGap) {
  say(alice, Class::kBulk, 1, "one");
  bob.drops_input = [](ByteView message) { return is_sealed(message, SealedType::kBulk); };
  say(alice, Class::kBulk, 1, "two");
  bob.drops_input = nullptr;
  say(alice, Class::kBulk, 1, "three");
  say(alice, Class::kDatagram, 1, "four");
  EXPECT_THAT(bob.take_texts(), ElementsAre("one"));
  EXPECT_EQ(bob.events.back(), "left 0");
  EXPECT_EQ(bob.dropped(Drop::kPeerUntrusted), 1U);
}

TEST_F(KeyedPair, ARelayCanNeitherInventAMemberNorBringOneBack) {
  KeyedPlayer& carol = join();
  say(carol, Class::kOrdered, 1, "pay 100");
  carol.transport.leave(keyed.room.now());
  keyed.room.settle();
  bob.take_texts();
  bob.events.clear();
  bob.path.wires.back()->up.set_stalled(true);
  for (const Bytes& message : bob.link_input) {
    const auto data = room::parse_data(message, room::Direction::kToClient);
    if (room::parse_join(message) || (data && data->peer == 2)) bob.injected.push_back(message);
  }
  const auto other_room =
      SimInternet::invite(2).secret->certify(crypto::KeyPair::of(crypto::Key(noise(32))).public_key);
  bob.injected.push_back(room::encode_join({.index = 3, .extended = true}, true, other_room));
  keyed.room.settle();
  EXPECT_THAT(bob.events, IsEmpty());
  EXPECT_THAT(bob.take_texts(), IsEmpty());
  EXPECT_EQ(bob.dropped(Drop::kPeerUntrusted), 2U);
  EXPECT_EQ(bob.transport.roster().members().size(), 1U);
}

TEST_F(KeyedPair, IgnoresBytesAfterThePrekeyInAJoin) {
  bob.path.wires.back()->up.set_stalled(true);
  const auto secret = SimInternet::invite().secret.value();
  const auto prekey = secret.certify(crypto::KeyPair::of(crypto::Key(noise(32))).public_key);
  const Bytes message = room::encode_join({.index = 2, .extended = true}, true, prekey);
  bob.injected.push_back(test::join({message, hex("01 02 03")}));
  keyed.room.settle();
  EXPECT_EQ(bob.events.back(), "joined 2");
}

// The recorder has the invite, joins the room, and is fed the old broadcast as its first.
TEST_F(KeyedPair, AMemberThatJoinsLaterCannotReadARecordedBroadcast) {
  const auto replay_to_new_member = [&](Duration after) {
    say(alice, Class::kOrdered, room::kEveryone, "old");
    keyed.room.run_for(after);
    KeyedPlayer& recorder = join();
    recorder.injected.push_back(last_of(bob.link_input, SealedType::kOrderedBroadcast));
    keyed.room.settle();
    EXPECT_EQ(recorder.received.size() + recorder.dropped(Drop::kForged), 1U);
    return recorder.take_texts();
  };
  using transport::KeyedMembership;
  EXPECT_THAT(replay_to_new_member(0s), ElementsAre("old")) << "the key reaches back a few seconds";
  EXPECT_THAT(replay_to_new_member(KeyedMembership::kKeyPeriod), IsEmpty());
  // That recorder has rejoined, so let alice finish the change of keys that follows its leave.
  say(alice, Class::kOrdered, room::kEveryone, "after the leave");
  keyed.room.run_for(KeyedMembership::kKeyPeriod + 1s);
  // The relay garbles its answers to SYNC, in the hope of keeping the key alive.
  alice.drops_input = [&](ByteView message) {
    if (message[0] == static_cast<uint8_t>(room::Type::kSync)) alice.injected.push_back(hex("7f"));
    return message[0] == static_cast<uint8_t>(room::Type::kSync);
  };
  EXPECT_THAT(replay_to_new_member(KeyedMembership::kKeyPeriod + KeyedMembership::kMaxSyncWait), IsEmpty());
  // After a leave, the relay can prolong both the change to the key and the change from it.
  EXPECT_THAT(replay_to_new_member(2 * KeyedMembership::kMaxSyncWait + 1s), IsEmpty());
}

// Bob stays in the room and receives the broadcasts, as a former member that watches the wire would.
TEST_F(KeyedPair, AMemberThatHasLeftCannotReadTheNextBroadcast) {
  KeyedPlayer& carol = join({.hold_seconds = 0});  // with no ACKs for the injected LEAVE to upset
  say(carol, Class::kOrdered, room::kEveryone, "before");
  carol.injected.push_back({static_cast<uint8_t>(room::Type::kLeave), bob.transport.index()});
  keyed.room.settle();
  say(carol, Class::kOrdered, room::kEveryone, "ordered");
  say(carol, Class::kBulk, room::kEveryone, "bulk");
  EXPECT_THAT(alice.take_texts(), ElementsAre("before", "ordered", "bulk"));
  EXPECT_THAT(bob.take_texts(), ElementsAre("before"));
  EXPECT_EQ(bob.dropped(Drop::kForged), 2U);
}

TEST_F(KeyedPair, ABroadcastDuringAnOutageIsNotUnderALeaversKey) {
  join().transport.leave(keyed.room.now());
  keyed.room.settle();
  alice.path.cut();
  alice.path.go_down();
  ASSERT_TRUE(keyed.room.run_until([&] { return alice.events.back() == "link down"; }));
  say(alice, Class::kOrdered, room::kEveryone, "new");
  alice.path.restore(false);
  ASSERT_TRUE(keyed.room.run_until([&] { return !bob.received.empty(); }));
  const auto is_broadcast = [](const Bytes& one) { return is_sealed(one, SealedType::kOrderedBroadcast); };
  const std::vector before(bob.link_input.begin(), std::ranges::find_if(bob.link_input, is_broadcast));
  EXPECT_EQ(count_of(before, SealedType::kOrderedKey), 1);
}

// A broadcast can wait in its sender's queue for longer than the sender keeps the previous key.
TEST_F(KeyedPair, ANewMemberRejoinsIfItLacksTheKeyOfItsFirstBroadcast) {
  say(alice, Class::kBulk, room::kEveryone, "delayed");
  keyed.room.run_for(transport::KeyedMembership::kKeyPeriod);
  KeyedPlayer& carol = join({.hold_seconds = 0});
  carol.injected.push_back(last_of(bob.link_input, SealedType::kBulkBroadcast));
  keyed.room.run_for(1s);
  EXPECT_THAT(carol.events, ElementsAre("entered", "exited", "entered"));
}

TEST_F(KeyedPair, BroadcastsArriveAcrossManyKeyChanges) {
  for (int i = 0; i < 20; ++i) {
    alice.send(i % 2 == 0 ? Class::kOrdered : Class::kBulk, room::kEveryone, bytes_of("tick"));
    keyed.room.run_for(transport::KeyedMembership::kKeyPeriod);
  }
  EXPECT_EQ(bob.take_texts().size(), 20U);
  EXPECT_EQ(count_of(bob.link_input, SealedType::kOrderedKey), 10);
  EXPECT_EQ(count_of(bob.link_input, SealedType::kBulkKey), 10);
}

TEST_F(KeyedPair, NewKeysThatFillTheBacklogLoseNoBroadcast) {
  join().transport.leave(keyed.room.now());
  keyed.room.settle();
  for (const size_t size : {size_t{60'000}, size_t{1}}) {
    while (alice.transport.backlog() + size + 64 < room::RoomClient::kMaxBacklog)
      ASSERT_TRUE(alice.send(Class::kBulk, 1, Bytes(size)));
  }
  EXPECT_TRUE(alice.send(Class::kBulk, room::kEveryone, bytes_of("last")));
  EXPECT_GE(alice.transport.backlog(), room::RoomClient::kMaxBacklog);
  keyed.room.run_for(10s);
  EXPECT_EQ(bob.take_texts().back(), "last");
}

TEST_F(KeyedPair, ANewMemberReadsBroadcastsFromBothSidesOfAKeyChange) {
  KeyedPlayer& visitor = join();
  const auto broadcast = [&](std::string_view text) {
    for (const Class message_class : {Class::kOrdered, Class::kBulk})
      alice.send(message_class, room::kEveryone, bytes_of(text));
  };
  alice.path.reshape({.delay = 400ms, .jitter = {}});
  visitor.transport.leave(keyed.room.now());
  keyed.room.run_for(300ms);
  broadcast("old");
  ASSERT_TRUE(keyed.room.run_until([&] { return alice.events.back() == "left 2"; }));
  broadcast("new");
  KeyedPlayer& carol = keyed.add(Nat::kCone, {.has_udp = false});
  keyed.room.run_for(2s);
  EXPECT_EQ(count_of(bob.link_input, SealedType::kBulkKey), 1);
  EXPECT_THAT(carol.take_texts(), ElementsAre("old", "old", "new", "new"));
}

TEST_F(KeyedPair, ANewMemberReadsBroadcastsThatWereOnTheirWayInTheRoomsOrder) {
  alice.path.reshape({.delay = 400ms, .jitter = {}});
  alice.send(Class::kOrdered, room::kEveryone, bytes_of("slow"));
  KeyedPlayer& carol = keyed.add(Nat::kCone, {.has_udp = false});
  keyed.room.run_for(410ms);
  say(bob, Class::kOrdered, room::kEveryone, "later");
  EXPECT_THAT(carol.received, IsEmpty());
  keyed.room.run_for(1s);
  EXPECT_THAT(carol.take_texts(), ElementsAre("slow", "later"));
}

TEST_F(KeyedPair, ALeaverGivesItsKeyToAMemberThatJoinsMeanwhile) {
  alice.path.reshape({.delay = 400ms, .jitter = {}});
  alice.send(Class::kBulk, room::kEveryone, bytes_of("goodbye"));
  alice.transport.leave(keyed.room.now());
  KeyedPlayer& carol = join();
  keyed.room.run_for(2s);
  EXPECT_THAT(carol.take_texts(), ElementsAre("goodbye"));
  EXPECT_THAT(carol.events, ElementsAre("entered", "left 0"));
}

TEST_F(KeyedPair, AMemberThatMissesABroadcastRejoinsOnceAndThenIgnoresItsSender) {
  KeyedPlayer& carol = keyed.add(Nat::kCone, {.has_udp = false});
  carol.drops_input = [](ByteView message) {
    return is_sealed(message, SealedType::kHandshake) && message[2] == 0;
  };
  for (int i = 0; i < 2; ++i) {
    keyed.room.run_for(1s);
    say(alice, Class::kOrdered, room::kEveryone, "unreadable");
    say(bob, Class::kOrdered, room::kEveryone, "behind it");
    keyed.room.run_for(transport::KeyedMembership::kMaxWait);
  }
  EXPECT_THAT(carol.events, ElementsAre("entered", "exited", "entered", "left 0"));
  EXPECT_THAT(carol.take_texts(), ElementsAre("behind it"));
}

TEST_F(KeyedPair, ANewcomerThatWithholdsItsHandshakeHoldsNobodyUp) {
  bob.drops_input = [](ByteView message) { return is_sealed(message, SealedType::kHandshake); };
  KeyedPlayer& carol = join();
  say(carol, Class::kOrdered, room::kEveryone, "unreadable");
  say(alice, Class::kOrdered, room::kEveryone, "behind it");
  EXPECT_THAT(bob.take_texts(), ElementsAre("behind it"));
  carol.transport.leave(keyed.room.now());
  keyed.room.settle();
  EXPECT_THAT(bob.events, ElementsAre("entered", "joined 2", "left 2"));
}

TEST_F(KeyedPair, TheLossOfANewcomersFirstBroadcastIsNoticed) {
  alice.drops_input = [](ByteView message) { return is_sealed(message, SealedType::kOrderedBroadcast); };
  say(bob, Class::kOrdered, room::kEveryone, "one");
  alice.drops_input = nullptr;
  say(bob, Class::kOrdered, room::kEveryone, "two");
  EXPECT_THAT(alice.received, IsEmpty());
  EXPECT_EQ(alice.events.back(), "left 1");
}

TEST_F(KeyedPair, AnOutageWhenTheKeyIsDueToChangeOnlyDelaysTheChange) {
  say(alice, Class::kOrdered, room::kEveryone, "old");
  alice.path.cut();
  alice.path.go_down();
  keyed.room.run_for(transport::KeyedMembership::kKeyPeriod);
  alice.path.restore(false);
  keyed.room.run_for(700ms);
  EXPECT_EQ(count_of(bob.link_input, SealedType::kOrderedKey), 1);
}

TEST_F(KeyedPair, APausedMemberReachesTheLastOfManyWhoHadOneIndex) {
  alice.transport.set_paused(true, keyed.room.now());
  for (size_t i = 0; i < transport::PeerKeys::kMaxAttempts; ++i) {
    join().transport.leave(keyed.room.now());
    keyed.room.settle();
  }
  KeyedPlayer& carol = join();
  alice.transport.set_paused(false, keyed.room.now());
  keyed.room.settle();
  say(alice, Class::kOrdered, 2, "hello");
  EXPECT_THAT(carol.take_texts(), ElementsAre("hello"));
  EXPECT_EQ(carol.dropped(Drop::kForged), 0U);
}

TEST_F(KeyedPair, ResumesAndRejoinsWithOrWithoutAHold) {
  KeyedPlayer& carol = join({.hold_seconds = 0});
  bob.path.cut();
  carol.path.cut();
  say(alice, Class::kBulk, 1, "kept");
  keyed.room.run_for(1s);
  say(alice, Class::kBulk, 2, "new");
  EXPECT_THAT(bob.take_texts(), ElementsAre("kept"));
  EXPECT_THAT(bob.events, Not(Contains("exited")));
  EXPECT_THAT(carol.events, ElementsAre("entered", "exited", "entered"));
  EXPECT_THAT(carol.take_texts(), ElementsAre("new"));
}

TEST(KeyedClient, NeverFallsBackToAPlainRoom) {
  for (const std::string_view answer : {"01 00 01", "01 00 01 01 00 06 72 65 6c 61 6e 01", "04"}) {
    ScriptedRelay relay;
    const Time now(1h);
    transport::PeerTransport peers({relay.dialer(), [](MutableBytes) {}}, SimInternet::invite(), {}, now);
    relay.deliver(hex(answer));
    const auto ended = std::get<transport::Ended>(peers.poll_event(now).value());
    peers.flush(now);
    EXPECT_EQ(ended.failure.value().kind, link::Failure::Kind::kPlainOnly);
    EXPECT_THAT(relay.sent, IsEmpty());
  }
}

// Joins by hand, with a prover that has no randomness of its own.
class KeyedRelay : public testing::Test {
 protected:
  static room::JoinProver make_prover(uint64_t room = 1) {
    return {SimInternet::invite(room).secret.value(), [](MutableBytes) {}};
  }
  BareRelay::Client& connect(const std::string& query = "") {
    return relay.connect(SimInternet::invite().url.target + "?relan=1&hold=30" + query);
  }
  static Bytes prove(BareRelay::Client& link, room::JoinProver& prover) {
    const Bytes proof = prover.answer(hex(link.read().at(0))).value();
    link.send(proof);
    return proof;
  }
  // Returns a valid PROOF that carries any prekey.
  static Bytes proof_with(const room::Prekey& prekey, ByteView challenge) {
    const crypto::SigningKey signer = SimInternet::invite().secret.value().signing_key();
    const Bytes prologue = test::join({bytes_of("relan join 1"), signer.public_key()});
    const auto pair = crypto::KeyPair::of(crypto::Key(noise(32)));
    crypto::NoiseHandshake handshake({.prologue = prologue, .s = pair, .e = pair});
    require(handshake.read(challenge.subspan(1)).has_value());
    const Bytes message = handshake.write(prekey).value();
    return test::join({hex("0a"), signer.sign(handshake.handshake_hash()), message});
  }

  BareRelay relay;
  room::JoinProver alice = make_prover();
  BareRelay::Client& first = connect();
  Bytes first_proof = prove(first, alice);
  room::Welcome welcome = room::parse_welcome(hex(first.read().at(0))).value();
  std::string resume_query = "&resume=" + to_hex(welcome.extensions.value().ticket.value().token);
};

TEST_F(KeyedRelay, AdmitsNobodyWithoutAFreshProofOfTheRoomsKey) {
  BareRelay::Client& replayer = connect();
  replayer.read();
  replayer.send(first_proof);
  EXPECT_THAT(replayer.read(), ElementsAre("close 03 f0"));

  BareRelay::Client& other = connect();
  room::JoinProver other_secret = make_prover(2);
  prove(other, other_secret);
  EXPECT_THAT(other.read(), ElementsAre("close 03 f0"));

  BareRelay::Client& resumer = connect(resume_query);
  resumer.read();
  resumer.send(encode(room::Resume{.attempt = 1, .keep_membership = true}).view());
  EXPECT_THAT(resumer.read(), ElementsAre("close 03 f0"));

  EXPECT_THAT(relay.connect(SimInternet::invite().url.target).read(), ElementsAre("close 03 f0"));
  connect();
  relay.wait(11s);
  EXPECT_EQ(relay.dropped(Drop::kNoProof), 4U);
  EXPECT_EQ(relay.dropped(Drop::kResumeTimeout), 1U);
  EXPECT_THAT(relay.changes(), Not(Contains(testing::HasSubstr(" 1 joined"))));
}

TEST_F(KeyedRelay, RefusesACopyOfAMembersPrekey) {
  const auto offer = [&](const room::Prekey& prekey) -> BareRelay::Client& {
    BareRelay::Client& link = connect();
    link.send(proof_with(prekey, hex(link.read().at(0))));
    return link;
  };
  const auto second = room::parse_welcome(hex(offer({1, 2, 3}).read().at(0))).value();
  const room::Prekey of_alice = second.extensions.value().keyed.value().prekeys.at(0);
  EXPECT_THAT(offer(of_alice).read(), ElementsAre("close 03 f0"));
  EXPECT_THAT(relay.changes(), Not(Contains(testing::HasSubstr(" 2 joined"))));
}

TEST_F(KeyedRelay, OnlyTheClientThatJoinedCanResume) {
  room::JoinProver mallory = make_prover();
  BareRelay::Client& thief = connect(resume_query);
  prove(thief, mallory);
  thief.send(encode(room::Resume{.attempt = 1000, .keep_membership = true, .rejoin = true}).view());
  EXPECT_EQ(room::parse_welcome(hex(thief.read().at(0))).value().index, 31) << "a new membership";
  EXPECT_EQ(first.state(), room::RelayConnection::State::kOpen);

  BareRelay::Client& again = connect(resume_query);
  prove(again, alice);
  again.send(encode(room::Resume{.attempt = 1, .keep_membership = true}).view());
  EXPECT_EQ(again.read().at(0), "05 00 00 00 00");
}

}  // namespace
}  // namespace relan::test::keyed_room_test
