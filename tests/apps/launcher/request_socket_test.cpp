#include "apps/launcher/linux/request_socket.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <future>
#include <thread>

namespace relan::launcher {
namespace {

// A room's socket in a folder of its own, so that no test reaches a real room.
class RequestSocketTest : public testing::Test {
 protected:
  using Command = std::vector<std::string>;

  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    if (const char* runtime = std::getenv("XDG_RUNTIME_DIR")) runtime_before_ = runtime;
    setenv("XDG_RUNTIME_DIR", folder_.c_str(), 1);
  }

  void TearDown() override {
    runtime_before_ ? setenv("XDG_RUNTIME_DIR", runtime_before_->c_str(), 1) : unsetenv("XDG_RUNTIME_DIR");
    std::filesystem::remove_all(folder_);
  }

  // Asks from another thread, while this thread runs the room's loop.
  static std::string ask(CommandHandler handler, const Command& command) {
    const os::Fd network(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC));
    const auto offer = [&] {
      return RoomOffer{"friday", "bob (10.0.0.2)", RoomNamespaces::of_supervisor(network.get())};
    };
    os::EventLoop loop;
    const RequestSocket socket(loop, getpid(), {.offer = offer, .command = std::move(handler)});
    auto reply = std::async(std::launch::async, [&] {
      std::vector<OpenRoom> rooms = OpenRoom::connect_to_all();
      OpenRoom& room = rooms.at(0);
      room.read_offer();
      return room.offer().value().room_name + ": " + room.ask(command);
    });
    while (reply.wait_for(Duration::zero()) != std::future_status::ready)
      loop.wait(os::clock_now() + std::chrono::milliseconds(5));
    try {
      return reply.get();
    } catch (const CommandError& error) {
      return "error " + std::to_string(error.exit_code()) + ": " + error.what();
    }
  }

 private:
  std::string folder_ = "/tmp/relan-test-XXXXXX";
  std::optional<std::string> runtime_before_;
};

TEST_F(RequestSocketTest, ACommandRunsOnTheLoopsThreadAndGetsItsReply) {
  const Command command{"remove", "", "J\xc3\xb6rg b"};
  const auto handler = [&, thread = std::this_thread::get_id()](const Command& words) {
    EXPECT_EQ(std::this_thread::get_id(), thread);
    EXPECT_EQ(words, command);
    return "two\nlines";
  };
  EXPECT_EQ(ask(handler, command), "friday: two\nlines");
}

TEST_F(RequestSocketTest, ARefusalIsThrownInTheClient) {
  EXPECT_EQ(ask([](const Command&) -> std::string { throw CommandError("no such player", 3); }, {"remove"}),
            "error 3: no such player");
  EXPECT_EQ(ask([](const Command&) -> std::string { throw std::runtime_error("disk full"); }, {"invite"}),
            "error 1: disk full");
  EXPECT_TRUE(ask({}, {}).starts_with("error 1: the relan that is in the room does not know"));
}

TEST_F(RequestSocketTest, ALongCommandIsRefusedAndNotCut) {
  const auto measure = [](const Command& words) { return std::to_string(words.front().size()); };
  EXPECT_EQ(ask(measure, {std::string(kMaxCommandText - 1, 'a')}), "friday: 2047");
  EXPECT_TRUE(
      ask(measure, {std::string(kMaxCommandText, 'a')}).starts_with("error 1: the command is too long"));
}

}  // namespace
}  // namespace relan::launcher
