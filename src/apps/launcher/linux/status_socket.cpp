#include "apps/launcher/linux/status_socket.h"

#include <algorithm>

#include "apps/launcher/common/status_query.h"
#include "platform/os/socket.h"

namespace relan::launcher {

StatusSocket::StatusSocket(os::EventLoop& loop, pid_t pid, std::function<std::string()> report)
    : listener_(loop, pid, "", [report = std::move(report)](os::Fd client) {
        const std::string text = report();
        send(client.get(), text.data(), text.size(), os::kSendFlags);
      }) {}

std::vector<StatusAnswer> ask_running_rooms() {
  std::vector<StatusAnswer> answers;
  for (const auto& [process, socket] : connect_to_rooms("")) {
    std::string text(kMaxStatusReport, 0);
    pollfd waiting{.fd = socket.get(), .events = POLLIN};
    const bool is_ready = socket && poll(&waiting, 1, kStatusTimeoutMs) > 0;
    text.resize(static_cast<size_t>(
        is_ready ? std::max<ssize_t>(recv(socket.get(), text.data(), text.size(), 0), 0) : 0));
    if (!is_ready || !text.empty()) answers.push_back({process, text});
  }
  return answers;
}

}  // namespace relan::launcher
