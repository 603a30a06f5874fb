#include "apps/cli/redaction.h"

#include <gtest/gtest.h>

#include "core/link/invite.h"
#include "platform/os/random.h"
#include "platform/os/socket.h"

namespace relan::cli {
namespace {

TEST(Redaction, HidesPublicAddressesAndKeepsPrivateOnes) {
  EXPECT_EQ(redact("Your public address is 8.8.4.4. Use 8.8.4.4:9000, [2606:4700::1]:9000 or 2606:4700::1.",
                   {}, ""),
            "Your public address is [hidden]. Use [hidden]:9000, [[hidden]]:9000 or [hidden].");
  const std::string harmless = "relan 0.1.0, build 19045: alice (10.0.0.1) at 192.168.1.5:9000 in 1.5 ms";
  EXPECT_EQ(redact(harmless, {}, ""), harmless);
}

TEST(Redaction, HidesTheUserInPaths) {
  EXPECT_EQ(redact("C:\\USERS\\ANNSMI~1\\x\nD:\\home\\Ann\\y\nC:\\Users\\Ann Smith", {}, "ann"),
            "C:\\USERS\\[hidden]\\x\nD:\\home\\[hidden]\\y\nC:\\Users\\[hidden]");
}

TEST(Redaction, HidesSecretsAndAnyInvite) {
  const std::string invite = link::Invite::hosted(room::RoomSecret::generate(os::fill_random),
                                                  {os::SocketAddress(Endpoint{kLoopback, 9000}).endpoint()})
                                 .to_string();
  EXPECT_EQ(redact("join " + invite + " with Hunter2 or hidden\n", {"", "hidden", "hunter2"}, ""),
            "join [[hidden]] with [hidden] or [hidden]\n");
}

}  // namespace
}  // namespace relan::cli
