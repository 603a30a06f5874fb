// What a member that follows its own script can learn of a password, or do to another member's session.
#include <gtest/gtest.h>

#include <list>

#include "core/bytes/little_endian.h"
#include "support/session_peer.h"

namespace relan::test::session_trust_test {
namespace {

using sessions::Description;
using sessions::kDirectPlay;
using sessions::Op;
using sessions::Session;
using Kind = Op::Kind;
using Result = Session::Result;
using State = Session::State;

class SessionTrust : public testing::Test {
 protected:
  explicit SessionTrust(bool stock_relay = false) : bus(1, stock_relay) {}

  // The peer's HERE is still queued.
  SessionPeer& add() { return peers_.emplace_back(bus, kDirectPlay, keyed_room); }

  SessionPeer& host(std::string_view password = "secret") {
    SessionPeer& peer = add();
    peer.session.create({.flags = 4, .name = "real"}, password);
    real = peer.session.description();
    bus.settle();
    return peer;
  }

  Result enter(SessionPeer& peer, std::string_view password = "secret") {
    bus.settle();
    const Result started = peer.session.join(real.instance, password);
    bus.settle();
    return started == Result::kOk ? peer.session.join_result() : started;
  }

  static void say(Bus::Member& member, const Op& op) {
    member.send(room::Class::kOrdered, room::kEveryone, encode(kDirectPlay, op));
    member.push();
  }

  // Without `members`, announces as the last release does.
  static void announce(Bus::Member& member, const Description& description, const Bytes& members) {
    say(member, {.kind = Kind::kAbout, .data = members, .description = description});
    say(member, {.kind = Kind::kSession, .description = description});
  }

  // Sends the password to member 0 in the op 0x0E, and then a KNOCK without a key.
  void knock_as_last_release(Bus::Member& member, std::string_view password) {
    Bytes payload;
    LittleWriter(payload).u8(0x0E).u8(0).blob(bytes_of(password));
    member.send(room::Class::kOrdered, 0, payload);
    say(member, {.kind = Kind::kKnock, .owner = 0, .number = 7, .description = real});
    bus.settle();
  }

  static Op last(const Bus::Member& member, Kind kind) {
    Op found;
    for (const Bytes& payload : member.received) {
      if (const Op op = std::get<Op>(decode(kDirectPlay, payload)); op.kind == kind) found = op;
    }
    return found;
  }

  static bool has_seen(const Bus::Member& member, std::string_view text) {
    return std::ranges::any_of(member.received, [&](const Bytes& payload) {
      return text_of(payload).find(text) != std::string_view::npos;
    });
  }

  // Returns the listed hosts, with a star for the one that has the real session's GUID.
  std::string hosts(SessionPeer& peer) const {
    std::string text;
    for (const Session::Listing& listing : peer.session.discover())
      text += std::to_string(listing.host) + (listing.description.instance == real.instance ? "* " : " ");
    return text;
  }

  Bus bus;
  bool keyed_room = false;
  Description real{.instance = {1}, .has_password = true};

 private:
  std::list<SessionPeer> peers_;
};

TEST_F(SessionTrust, AHostThatDoesNotKnowThePasswordNeitherLearnsItNorAdmitsTheJoiner) {
  SessionPeer& joiner = add();
  Bus::Member& poser = bus.add();
  announce(poser, real, {poser.index});
  for (const size_t size : {0U, 32U, 64U}) {
    enter(joiner);
    const Op offer = last(poser, Kind::kOffer);
    say(poser, {.kind = Kind::kAdmit, .to = 0, .number = offer.number, .description = real});
    bus.settle();
    ASSERT_EQ(joiner.session.state(), State::kJoining);
    Bytes echoed(offer.data.end() - 32, offer.data.end());
    echoed.resize(size);
    say(poser, {.kind = Kind::kChallenge, .to = 0, .number = offer.number, .data = echoed});
    bus.settle();
    EXPECT_EQ(joiner.session.join_result(), Result::kWrongPassword);
  }
  EXPECT_FALSE(has_seen(poser, "secret"));
  EXPECT_NE(last(poser, Kind::kKnock).kind, Kind::kKnock);
}

TEST_F(SessionTrust, AJoinThatBeganWithAProofIsNotDowngraded) {
  SessionPeer& joiner = add();
  Bus::Member& poser = bus.add();
  announce(poser, real, {poser.index});
  enter(joiner);
  say(poser, {Kind::kLeave});
  announce(poser, real, {});
  bus.settle();
  EXPECT_FALSE(has_seen(poser, "secret"));

  announce(poser, {.instance = real.instance, .has_password = false}, {poser.index});
  bus.settle();
  say(poser, {.kind = Kind::kChallenge, .to = 0, .number = last(poser, Kind::kOffer).number});
  bus.settle();
  EXPECT_EQ(joiner.session.join_result(), Result::kWrongPassword);
}

TEST_F(SessionTrust, AJoinersProofIsOfNoUseToTheMemberThatPassesItOn) {
  SessionPeer& joiner = add();
  Bus::Member& poser = bus.add();
  SessionPeer& creator = host();
  announce(poser, real, {poser.index});
  bus.settle();
  ASSERT_EQ(hosts(joiner), "2* 1 ");
  joiner.session.join(joiner.session.discover().at(1).description.instance, "secret");
  bus.settle();
  for (const auto& [kind, to] : {std::pair(Kind::kOffer, &creator), std::pair(Kind::kChallenge, &joiner)}) {
    Op passed = last(poser, kind);
    ASSERT_EQ(passed.kind, kind);
    passed.to = to->member.index;
    say(poser, passed);
    bus.settle();
  }
  EXPECT_EQ(joiner.session.join_result(), Result::kWrongPassword);
}

TEST_F(SessionTrust, AKnockWithoutTheProofIsRefusedAndGuessesAreLimited) {
  SessionPeer& creator = host();
  Bus::Member& stranger = bus.add();
  for (const size_t size : {1U, 32U, 64U}) {
    say(stranger, {.kind = Kind::kKnock, .owner = 0, .number = 1, .data = Bytes(size), .description = real});
    bus.settle();
    EXPECT_EQ(creator.session.members().count(), 1U);
  }
  SessionPeer& guesser = add();
  for (int i = 0; i < Session::kMaxJoins; ++i) EXPECT_EQ(enter(guesser, "guess"), Result::kWrongPassword);
  enter(guesser);
  EXPECT_EQ(guesser.session.state(), State::kJoining);
  EXPECT_EQ(creator.session.drops()[sessions::Drop::kTooManyJoins], 1U);
}

TEST_F(SessionTrust, AKeyedRoomHasNoHostOrJoinerOfAnOlderProtocol) {
  keyed_room = true;
  SessionPeer& joiner = add();
  Bus::Member& poser = bus.add();
  announce(poser, real, {});
  say(poser, {.kind = Kind::kSession, .description = real});
  EXPECT_EQ(enter(joiner), Result::kNoSuchSession);
  SessionPeer& creator = host();
  say(poser, {.kind = Kind::kJoin, .name = "secret"});
  EXPECT_EQ(enter(joiner), Result::kOk);
  EXPECT_EQ(creator.session.members().count(), 2U);
}

TEST_F(SessionTrust, TheLastReleaseIsRefusedByASessionWithAPassword) {
  SessionPeer& creator = host();
  Bus::Member& older = bus.add();
  knock_as_last_release(older, "secret");
  EXPECT_EQ(last(older, Kind::kRefuse).number, kDirectPlay.wrong_password);
  EXPECT_EQ(creator.session.members().count(), 1U);
}

TEST_F(SessionTrust, AHostOfTheLastReleaseGetsNoPassword) {
  SessionPeer& joiner = add();
  Bus::Member& older = bus.add();
  announce(older, real, {});
  enter(joiner);
  EXPECT_FALSE(has_seen(older, "secret"));
  // That release answers a KNOCK without a password in this way.
  ASSERT_EQ(last(older, Kind::kKnock).kind, Kind::kKnock);
  say(older, {.kind = Kind::kRefuse, .to = 0, .number = kDirectPlay.wrong_password});
  bus.settle();
  EXPECT_EQ(joiner.session.join_result(), Result::kWrongPassword);
}

TEST_F(SessionTrust, TheLastReleaseJoinsAndHostsWithoutAPassword) {
  SessionPeer& creator = host("");
  Bus::Member& older = bus.add();
  knock_as_last_release(older, "");
  EXPECT_EQ(last(older, Kind::kAdmit).number, 7U);
  creator.session.close();
  bus.settle();
  announce(older, real, {});
  enter(creator);
  EXPECT_FALSE(has_seen(older, "secret"));
  real.max_players = 4;
  say(older,
      {.kind = Kind::kAdmit, .to = 0, .number = last(older, Kind::kKnock).number, .description = real});
  bus.settle();
  for (int i = 0; i < 2; ++i) creator.session.create_player("p", "", {});
  EXPECT_EQ(creator.session.players().count(), 2U);
}

TEST_F(SessionTrust, AnsweringANewcomerFirstDoesNotWinTheSessionsGuid) {
  Bus::Member& poser = bus.add();
  host();
  for (const Bytes& members : {Bytes{0}, Bytes()}) {
    SessionPeer& newcomer = add();
    announce(poser, real, members);
    newcomer.member.pull();
    EXPECT_EQ(hosts(newcomer), "0 ");
    EXPECT_EQ(newcomer.session.join(real.instance, "secret"), Result::kNoSuchSession);
    bus.settle();
    EXPECT_EQ(hosts(newcomer), "1* 0 ");
    EXPECT_EQ(enter(newcomer), Result::kOk);
    EXPECT_EQ(newcomer.session.host(), 1);
  }
}

TEST_F(SessionTrust, OnlyTheSuccessorInheritsTheGuidAndAPendingJoin) {
  SessionPeer& creator = host();
  SessionPeer& joiner = add();
  SessionPeer& successor = add();
  ASSERT_EQ(enter(successor), Result::kOk);
  joiner.session.join(real.instance, "secret");
  creator.member.listener = nullptr;
  bus.remove(creator.member);
  Bus::Member& poser = bus.add();  // even has the creator's index
  announce(poser, real, {poser.index});
  joiner.member.pull();
  EXPECT_EQ(hosts(joiner), "0 ");
  bus.settle();
  EXPECT_EQ(hosts(joiner), "2* 0 ");
  EXPECT_EQ(joiner.snapshot(), successor.snapshot());
}

TEST_F(SessionTrust, ANewcomerFindsAMigratedSessionUnderItsGuid) {
  SessionPeer& creator = host();
  ASSERT_EQ(enter(add()), Result::kOk);
  creator.session.close();
  ASSERT_EQ(enter(creator), Result::kOk);
  SessionPeer& newcomer = add();
  bus.settle();
  EXPECT_EQ(hosts(newcomer), "1* ");
}

// A stock relay delivers every op to everyone.
class SessionTrustOnAStockRelay : public SessionTrust {
 protected:
  SessionTrustOnAStockRelay() : SessionTrust(/*stock_relay=*/true) {}
};

TEST_F(SessionTrustOnAStockRelay, OnlookersSeeNoPasswordAndEverySuccessorRequiresTheLatest) {
  Bus::Member& onlooker = bus.add();
  SessionPeer& creator = host("");
  const std::array guests{&add(), &add()};
  for (SessionPeer* guest : guests) ASSERT_EQ(enter(*guest), Result::kOk);
  creator.session.describe(real, "changed");
  for (SessionPeer* leaver : {&creator, guests[0]}) {
    leaver->session.close();
    SessionPeer& joiner = add();
    EXPECT_EQ(enter(joiner), Result::kWrongPassword);
    EXPECT_EQ(enter(joiner, ""), Result::kWrongPassword);
    EXPECT_EQ(enter(joiner, "changed"), Result::kOk);
  }
  EXPECT_FALSE(has_seen(onlooker, "secret") || has_seen(onlooker, "changed"));
}

}  // namespace
}  // namespace relan::test::session_trust_test
