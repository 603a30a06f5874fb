// Tests Authenticator's rate limit and key cache on a fake clock.
#include "apps/relay/admin/authenticator.h"

#include <gtest/gtest.h>

#include "support/provider.h"

namespace relan::test::authenticator_test {
namespace {

using admin::Authenticator;
using namespace std::chrono_literals;
namespace json = admin::json;

class AuthenticatorTest : public testing::Test {
 protected:
  int status(const std::string& token, const std::string& from = "192.0.2.1") {
    const auto identify = [&](bool may_wait) {
      return authenticator.identify("Bearer " + token, os::SocketAddress::parse(from).value(), now, may_wait);
    };
    try {
      if (identify(/*may_wait=*/true)) return 200;
      const auto ask = [this](const std::string& url) { return fetch(url); };
      authenticator.take_keys(admin::ProviderKeys::download(Provider::options(), ask), now);
      EXPECT_TRUE(identify(/*may_wait=*/false));
      return 200;
    } catch (const admin::ApiError& failure) {
      return failure.status;
    }
  }

  Time now = Time() + 24h;
  Provider provider{1};
  const std::string first_token = provider.sign(Provider::kClaims);
  std::string keys_url = "https://id.test/keys";
  bool is_down = false;
  size_t fetches = 0;
  Authenticator authenticator{{"secret", Provider::options()}};

 private:
  json::object fetch(const std::string& url) {
    if (url == keys_url) return {{"keys", json::array{1, provider.key()}}};
    ++fetches;
    if (is_down) throw std::runtime_error("it is down");
    return {{"issuer", "https://id.test"}, {"jwks_uri", keys_url}};
  }
};

TEST_F(AuthenticatorTest, ShutsOutANetworkThatGuessesForAMinute) {
  for (int i = 0; i < 10; ++i) EXPECT_EQ(status("guess", "2001:db8::" + std::to_string(i)), 401);
  EXPECT_EQ(status("secret", "2001:db8::99"), 429);
  EXPECT_EQ(status("secret", "2001:db8:0:1::99"), 200);
  now += 1min;
  EXPECT_EQ(status("secret", "2001:db8::99"), 200);
}

TEST_F(AuthenticatorTest, AGuesserDoesNotShutOutAnUnguessableTokenAtItsAddress) {
  const std::string long_token(Authenticator::kUnguessableSize, 'a');
  authenticator = Authenticator({long_token, Provider::options()});
  for (int i = 0; i < 10; ++i) EXPECT_EQ(status("guess"), 401);
  EXPECT_EQ(status("guess"), 429);
  EXPECT_EQ(status(long_token), 200);
  EXPECT_EQ(status(first_token), 200);
}

TEST_F(AuthenticatorTest, ALargeNetworkOfGuessersShutsOutNobodyElse) {
  for (size_t i = 0; i < Authenticator::kMaxAddresses + 20; ++i) {
    // Good sign-ins fill the table much faster than failures, which throw.
    const std::string groups = std::to_string(i / 1000) + ":" + std::to_string(i % 1000);
    const bool is_guess = i >= Authenticator::kMaxAddresses;
    ASSERT_EQ(status(is_guess ? "guess" : "secret", "2001:db8:" + groups + "::1"), is_guess ? 401 : 200);
  }
  EXPECT_EQ(status("secret"), 200);
  for (int i = 0; i < 10; ++i) EXPECT_EQ(status("guess"), 401);
  EXPECT_EQ(status("secret"), 429);
}

TEST_F(AuthenticatorTest, OneAddressCannotUseUpTheFetches) {
  const std::string forged = Provider(3).sign(Provider::kClaims);
  for (int i = 0; i < 100; ++i) EXPECT_NE(status(forged, "198.51.100.1"), 200);
  provider = Provider(2);
  EXPECT_EQ(status(provider.sign(Provider::kClaims)), 200);
}

TEST_F(AuthenticatorTest, ForgetsAWithdrawnKeyWithinFiveMinutes) {
  EXPECT_EQ(status(first_token), 200);
  provider = Provider(2);
  now += 4min;
  EXPECT_EQ(status(first_token), 200);
  EXPECT_EQ(fetches, 1);
  now += 1min;
  EXPECT_EQ(status(first_token), 401);
}

TEST_F(AuthenticatorTest, OutlastsAnOutageOfTheProviderByAnHour) {
  EXPECT_EQ(status(first_token), 200);
  is_down = true;
  now += 59min;
  EXPECT_EQ(status(first_token), 200);
  now += 1min;
  EXPECT_EQ(status(first_token), 503);
  EXPECT_EQ(status("secret"), 200);
  is_down = false;
  now += Authenticator::kFetchRetryDelay;
  EXPECT_EQ(status(first_token), 200);
}

TEST_F(AuthenticatorTest, CannotBeMadeToFloodTheProvider) {
  const std::string forged = Provider(2).sign(Provider::kClaims);
  for (int i = 0; i < 100; ++i) EXPECT_EQ(status(forged, "198.51.100." + std::to_string(i)), 401);
  EXPECT_EQ(fetches, Authenticator::kFetchesPerMinute);
  EXPECT_EQ(status(first_token), 200);
}

TEST_F(AuthenticatorTest, TakesNoKeysInTheClearFromAProviderWithTls) {
  keys_url = "http://id.test/keys";
  EXPECT_EQ(status(first_token), 503);
}

}  // namespace
}  // namespace relan::test::authenticator_test
