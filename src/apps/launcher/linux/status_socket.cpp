#include "apps/launcher/linux/status_socket.h"

#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>

#include "apps/launcher/common/status_query.h"
#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

// Returns a folder that only this user can access, or an empty path.
std::filesystem::path private_folder() {
  const char* runtime = std::getenv("XDG_RUNTIME_DIR");
  for (const char* parent : {runtime == nullptr || *runtime != '/' ? "/tmp" : runtime, "/tmp"}) {
    std::filesystem::path folder = std::filesystem::path(parent) / ("relan-" + std::to_string(geteuid()));
    mkdir(folder.c_str(), S_IRWXU);
    struct stat status{};
    if (lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        (status.st_mode & (S_IRWXG | S_IRWXO)) == 0)
      return folder;
  }
  return {};
}

// `call` is bind or connect. On failure, returns an invalid Fd and sets errno.
os::Fd open_at(const std::filesystem::path& path, int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  errno = ENAMETOOLONG;
  if (path.native().copy(address.sun_path, sizeof address.sun_path) == sizeof address.sun_path) return {};
  os::Fd socket = os::make_socket(AF_UNIX, SOCK_SEQPACKET);
  if (call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) socket.reset();
  return socket;
}

}  // namespace

StatusSocket::StatusSocket(os::EventLoop& loop, pid_t pid, std::function<std::string()> report)
    : report_(std::move(report)), path_(private_folder()), watch_(loop, [this](uint32_t) {
        const os::Fd client = os::accept_from(listener_.get());
        // With no free descriptor the listener stays readable, and the loop would spin.
        if (!client && (errno == EMFILE || errno == ENFILE)) watch_.stop();
        if (!client) return;
        const std::string text = report_();
        send(client.get(), text.data(), text.size(), os::kSendFlags);
      }) {
  if (path_.empty()) return;
  path_ /= std::to_string(pid);
  // Rename after listen(), because ask_running_rooms() removes a socket that refuses connections.
  const std::filesystem::path unready = path_.native() + ".new";
  unlink(unready.c_str());
  listener_ = open_at(unready, bind);
  if (listener_ && listen(listener_.get(), 8) == 0 && rename(unready.c_str(), path_.c_str()) == 0)
    watch_.set(listener_.get(), POLLIN);
}

StatusSocket::~StatusSocket() {
  if (listener_) unlink(path_.c_str());
}

// Also removes the sockets that killed processes left behind.
std::vector<StatusAnswer> ask_running_rooms() {
  std::vector<StatusAnswer> answers;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(private_folder(), ignored)) {
    const std::string process = entry.path().filename();
    if (!parse_decimal(process, INT32_MAX)) continue;
    const os::Fd socket = open_at(entry.path(), connect);
    if (!socket && errno == ECONNREFUSED) unlink(entry.path().c_str());
    if (!socket && errno != EAGAIN) continue;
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
