// What DirectPlay adds to sessions: large values, previews, password tests, and the route within one process.
#include <gtest/gtest.h>

#include <list>

#include "core/sessions/local_route.h"
#include "support/session_peer.h"

namespace relan::test::session_extensions_test {
namespace {

using sessions::Event;
using sessions::Id;
using sessions::kDirectPlay;
using sessions::LocalRoute;
using sessions::Op;
using sessions::Session;
using Result = Session::Result;

Id add_player(Session& session, std::string_view name = "p") {
  return std::get<Id>(session.create_player(name, "", {}));
}

class SessionExtensions : public testing::Test {
 protected:
  SessionExtensions() {
    host.session.create({.flags = 4}, "");
    bus.settle();
  }

  void join() {
    guest.session.join(instance(), "");
    bus.settle();
  }

  [[nodiscard]] sessions::Guid instance() const { return host.session.description().instance; }

  static size_t messages(SessionPeer& peer) {
    return static_cast<size_t>(
        std::ranges::count(std::exchange(peer.events, {}), Event::Type::kMessage, &Event::type));
  }

  Bus bus;
  SessionPeer host{bus, kDirectPlay};
  SessionPeer guest{bus, kDirectPlay};
};

TEST(SessionOps, APeerWithoutTheExtensionReadsTheStartOfANameAndNoData) {
  const Op whole{.kind = Op::Kind::kPlayer,
                 .id = 0x10001,
                 .name = std::string(62, 'a') + "\xC3\xA9",
                 .data = Bytes(257),
                 .flags = 0x200};
  const Bytes basic = encode(kDirectPlay, {.kind = whole.kind, .id = whole.id, .name = std::string(62, 'a')});
  const Bytes extended = encode(kDirectPlay, whole);
  EXPECT_EQ(Bytes(extended.begin(), extended.begin() + std::ssize(basic)), basic);
  EXPECT_EQ(std::get<Op>(decode(kDirectPlay, extended)), whole);
}

TEST_F(SessionExtensions, OnlyAMemberThatAllowsLargeMessagesGetsThem) {
  join();
  const Id from = add_player(host.session);
  add_player(guest.session);
  const Bytes large = bus.random.bytes(200'000);
  host.session.delivery.max_size = large.size();
  ASSERT_EQ(host.session.send(from, 0, large), Result::kOk);
  bus.settle();
  EXPECT_EQ(messages(guest), 0U);
  EXPECT_GT(guest.session.drops()[sessions::Drop::kOtherProtocol], 0U);
  guest.session.delivery.max_size = large.size();
  host.session.send(from, 0, large);
  bus.settle();
  EXPECT_EQ(guest.events.at(0).data, large);
}

TEST_F(SessionExtensions, LossDropsOnlyMessagesWithoutAGuaranteeInBothDirections) {
  join();
  const Id ann = add_player(host.session);
  const Id bob = add_player(guest.session);
  guest.session.delivery.loss_per_million = 1'000'000;
  for (const uint32_t flags : {0U, sessions::kDroppable}) {
    host.session.send(ann, 0, bytes_of("a"), flags);
    guest.session.send(bob, 0, bytes_of("b"), flags);
  }
  bus.settle();
  EXPECT_EQ(messages(host), 1U);
  EXPECT_EQ(messages(guest), 1U);
}

TEST_F(SessionExtensions, OnlyTheHostEvicts) {
  join();
  const Id ann = add_player(host.session);
  const Id bob = add_player(guest.session);
  bus.settle();
  EXPECT_EQ(guest.session.evict_player(ann), Result::kNotAllowed);
  EXPECT_EQ(host.session.evict_player(bob), Result::kOk);
  bus.settle();
  EXPECT_EQ(host.session.players().ids(), std::vector{ann});
  EXPECT_EQ(guest.snapshot(), host.snapshot());
}

TEST_F(SessionExtensions, APreviewListsNamesUnlessThereIsAPassword) {
  add_player(host.session, "ann");
  EXPECT_EQ(std::get<Result>(guest.session.preview(instance())), Result::kPending);
  bus.settle();
  EXPECT_EQ(std::get<sessions::Preview>(guest.session.preview(instance())).players.at(0).name, "ann");

  host.session.describe({}, "secret");
  guest.session.preview(instance());  // the guest has not heard of the password yet
  bus.settle();
  EXPECT_EQ(host.session.drops()[sessions::Drop::kOutOfRole], 1U);
  EXPECT_EQ(std::get<Result>(guest.session.preview(instance())), Result::kNotAllowed);
}

TEST_F(SessionExtensions, APasswordIsTestedWithoutJoining) {
  host.session.describe({}, "secret");
  bus.settle();
  for (const auto& [password, result] :
       {std::pair("guess", Result::kWrongPassword), std::pair("secret", Result::kOk)}) {
    EXPECT_EQ(guest.session.test_password(instance(), password), Result::kPending);
    bus.settle();
    EXPECT_EQ(guest.session.test_password(instance(), password), result);
  }
  EXPECT_EQ(host.session.members().count(), 1U);
}

// A Session behind a LocalRoute.
struct LocalPeer final : transport::PeerSender, sessions::SessionListener {
  LocalPeer(Bus& bus, const std::shared_ptr<LocalRoute::Neighbours>& neighbours)
      : member(bus.add()),
        session(kDirectPlay, *this, *this, {[](MutableBytes bytes) { std::ranges::fill(bytes, 1); }}),
        route(session, neighbours) {
    bus.attach(member, route);
  }

  bool send(room::Class message_class, room::Index to, ByteView payload) override {
    return route.send(to, payload, [&] { return member.send(message_class, to, payload); });
  }
  [[nodiscard]] size_t backlog() const override { return 0; }
  [[nodiscard]] Time now() const override { return member.now(); }
  uint32_t random() override { return member.random(); }
  void handle_event(Event event) override {
    if (event.type == Event::Type::kMessage) heard += text_of(event.data);
    if (event.type == Event::Type::kDescription) heard += "!";
  }

  const std::string& feed() {
    while (route.has_op()) route.feed();
    return heard;
  }

  Bus::Member& member;
  Session session;
  LocalRoute route;
  std::string heard;
};

TEST(SessionLocalRoute, OpsArriveAtOnceInOrderAndOnlyOnceUntilAnotherComputerJoins) {
  Bus bus;
  const auto neighbours = std::make_shared<LocalRoute::Neighbours>();
  LocalPeer server(bus, neighbours);
  LocalPeer client(bus, neighbours);
  server.session.create({}, "");
  bus.settle();
  client.session.join(server.session.description().instance, "");
  bus.settle();
  const Id from = add_player(server.session);
  add_player(client.session);
  server.session.send(from, 0, bytes_of("a"));
  EXPECT_FALSE(server.member.push());
  server.session.describe({}, "");
  EXPECT_EQ(client.feed(), "a!");
  server.feed();

  SessionPeer remote(bus, kDirectPlay);
  bus.settle();
  remote.session.join(server.session.description().instance, "");
  bus.settle();
  EXPECT_EQ(remote.session.players().count(), 2U);
  server.session.send(from, 0, bytes_of("b"));
  EXPECT_EQ(client.feed(), "a!");

  // "c" is on its way through the relay when the session becomes local again.
  remote.session.close();
  remote.member.push();
  client.member.pull();
  server.session.send(from, 0, bytes_of("c"));
  server.member.pull();
  server.session.send(from, 0, bytes_of("d"));
  EXPECT_EQ(client.feed(), "a!");
  bus.settle();
  server.session.send(from, 0, bytes_of("e"));
  EXPECT_EQ(client.feed(), "a!bcde");
}

}  // namespace
}  // namespace relan::test::session_extensions_test
