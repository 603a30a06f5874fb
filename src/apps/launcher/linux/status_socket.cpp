#include "apps/launcher/linux/status_socket.h"

#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>

#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

// A full room's report has about 80 KiB, and a message goes whole or not at all.
constexpr size_t kMaxReport = 200 * kKiB;
constexpr int kAnswerPatienceMs = 2000;

// Empty unless it is ours alone.
std::filesystem::path own_folder() {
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

// `call` is bind or connect. Invalid, with errno set, on failure.
os::Fd open_at(const std::filesystem::path& path, int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  errno = ENAMETOOLONG;
  if (path.native().copy(address.sun_path, sizeof address.sun_path) == sizeof address.sun_path) return {};
  os::Fd socket = os::make_socket(AF_UNIX, SOCK_SEQPACKET);
  if (call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) socket.reset();
  return socket;
}

}  // namespace

StatusSocket::StatusSocket(os::EventLoop& loop, std::function<std::string()> report)
    : report_(std::move(report)), path_(own_folder()), watch_(loop, [this](uint32_t) {
        const os::Fd asker = os::accept_from(listener_.get());
        // Out of descriptors, it would be called again and again.
        if (!asker && (errno == EMFILE || errno == ENFILE)) watch_.stop();
        if (!asker) return;
        const std::string text = report_();
        send(asker.get(), text.data(), text.size(), os::kSendFlags);
      }) {
  if (path_.empty()) return;
  path_ /= std::to_string(getpid());
  // It takes its name only once it listens, so that nobody takes it for a dead one.
  const std::filesystem::path unready = path_.native() + ".new";
  unlink(unready.c_str());
  listener_ = open_at(unready, bind);
  if (listener_ && listen(listener_.get(), 8) == 0 && rename(unready.c_str(), path_.c_str()) == 0)
    watch_.set(listener_.get(), POLLIN);
}

StatusSocket::~StatusSocket() {
  if (listener_) unlink(path_.c_str());
}

std::vector<StatusAnswer> ask_running_rooms() {
  std::vector<StatusAnswer> answers;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(own_folder(), ignored)) {
    const std::string process = entry.path().filename();
    if (!parse_decimal(process, INT32_MAX)) continue;
    const os::Fd socket = open_at(entry.path(), connect);
    if (!socket && errno == ECONNREFUSED) unlink(entry.path().c_str());
    if (!socket && errno != EAGAIN) continue;
    std::string text(kMaxReport, 0);
    pollfd waiting{.fd = socket.get(), .events = POLLIN};
    const bool is_ready = socket && poll(&waiting, 1, kAnswerPatienceMs) > 0;
    text.resize(static_cast<size_t>(
        is_ready ? std::max<ssize_t>(recv(socket.get(), text.data(), text.size(), 0), 0) : 0));
    if (!is_ready || !text.empty()) answers.push_back({process, text});
  }
  std::ranges::sort(answers, {}, &StatusAnswer::process);
  return answers;
}

}  // namespace relan::launcher
