#include "apps/relay/server/share_pool.h"

#include <gtest/gtest.h>

namespace relan::test::share_pool_test {
namespace {

using server::SharePool;
using Verdict = SharePool::Verdict;

ShareKey address(uint8_t number) { return std::array<uint8_t, 16>{number}; }

// Owns numbered claims, and releases those that are revoked.
class Holders {
 public:
  Holders(const FairShare& share, SharePool::Kind kind) : pool(share, kind) {}

  Verdict claim(const ShareKey& from) {
    SharePool::Result result = pool.claim(from);
    const int number = next_++;
    if (result.claim) {
      result.claim->on_revoked(tasks_, [this, number] {
        revoked.push_back(number);
        claims.erase(number);
      });
      claims[number] = std::move(result.claim);
    }
    loop_.wait(Time());
    return result.verdict;
  }

 private:
  os::EventLoop loop_;
  os::TaskQueue tasks_{loop_};
  int next_ = 0;

 public:
  SharePool pool;
  std::map<int, server::ShareClaim> claims;
  std::vector<int> revoked;
};

TEST(SharePool, TheHeaviestAddressLosesItsNewest) {
  Holders holders({.total = 6, .most = 4, .guaranteed = 2}, SharePool::Kind::kKept);
  for (int i = 0; i < 4; ++i) holders.claim(address(1));
  EXPECT_EQ(holders.claim(address(1)), Verdict::kOverShare);
  for (uint8_t i = 2; i < 6; ++i) holders.claim(address(i));
  EXPECT_EQ(holders.revoked, (std::vector{3, 2}));
  EXPECT_EQ(holders.claim(address(9)), Verdict::kFull);
  holders.claims.erase(0);
  EXPECT_EQ(holders.claim(address(9)), Verdict::kGranted);
}

TEST(SharePool, WhoHasProvedNothingGivesWay) {
  Holders holders({.total = 5, .most = 3, .guaranteed = 2}, SharePool::Kind::kGivesWay);
  holders.claim(address(2));
  for (int i = 0; i < 4; ++i) holders.claim(address(1));
  for (int i = 0; i < 3; ++i) holders.claim(std::nullopt);
  EXPECT_EQ(holders.revoked, (std::vector{1, 2, 0}));
  EXPECT_EQ(holders.pool.size(), 5U);
}

TEST(SharePool, AMoveCannotTakeAnAddressBeyondItsShare) {
  Holders holders({.total = 9, .most = 2}, SharePool::Kind::kKept);
  for (const int from : {1, 2, 2}) holders.claim(address(static_cast<uint8_t>(from)));
  for (const int number : {1, 2}) holders.claims.at(number)->try_move_to(address(1));
  EXPECT_EQ(holders.claim(address(2)), Verdict::kGranted);
  EXPECT_EQ(holders.claim(address(2)), Verdict::kOverShare);
}

TEST(SharePool, AClaimThatIsRevokedBetweenTwoOwnersReachesTheSecond) {
  os::EventLoop loop;
  os::TaskQueue tasks(loop);
  SharePool pool({.total = 1}, SharePool::Kind::kGivesWay);
  server::ShareClaim first = pool.claim(address(1)).claim;
  first->on_revoked(tasks, [] { ADD_FAILURE(); });
  const server::ShareClaim second = pool.claim(address(2)).claim;
  first->disown();
  first->on_revoked(tasks, [&] { first.reset(); });
  loop.wait(Time());
  EXPECT_EQ(first, nullptr);
  EXPECT_EQ(pool.size(), 1U);
}

}  // namespace
}  // namespace relan::test::share_pool_test
