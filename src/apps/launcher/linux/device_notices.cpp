#include "apps/launcher/linux/device_notices.h"

#include <linux/netlink.h>

#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

// udev sends to this multicast group once a device's permissions are set. Only root can send to a group.
constexpr sockaddr_nl kUdevGroup{.nl_family = AF_NETLINK, .nl_groups = 2};
constexpr size_t kMaxNotice = 16 * kKiB;  // libudev reads half as much

os::Fd open_uevent_socket() { return os::make_socket(AF_NETLINK, SOCK_RAW, NETLINK_KOBJECT_UEVENT); }

}  // namespace

os::Fd DeviceNotices::subscribe() {
  os::Fd socket = open_uevent_socket();
  if (bind(socket.get(), reinterpret_cast<const sockaddr*>(&kUdevGroup), sizeof kUdevGroup) != 0) return {};
  return socket;
}

DeviceNotices::DeviceNotices(os::EventLoop& loop, os::Fd subscription)
    : machine_(std::move(subscription)),
      game_(open_uevent_socket()),
      watch_(loop, [this](uint32_t) { repeat(); }) {
  if (machine_ && game_) watch_.set(machine_.get(), POLLIN);
}

void DeviceNotices::repeat() {
  std::array<char, kMaxNotice> buffer{};
  sockaddr_nl sender{};
  socklen_t sender_size = sizeof sender;
  const ssize_t size = recvfrom(machine_.get(), buffer.data(), buffer.size(), 0,
                                reinterpret_cast<sockaddr*>(&sender), &sender_size);
  if (size <= 0 || sender.nl_groups != kUdevGroup.nl_groups) return;
  const std::string_view notice(buffer.data(), static_cast<size_t>(size));
  // The game does not have the machine's network adapters.
  if (notice.find(std::string_view("\0SUBSYSTEM=net\0", 15)) != std::string_view::npos) return;
  sendto(game_.get(), notice.data(), notice.size(), 0, reinterpret_cast<const sockaddr*>(&kUdevGroup),
         sizeof kUdevGroup);
}

}  // namespace relan::launcher
