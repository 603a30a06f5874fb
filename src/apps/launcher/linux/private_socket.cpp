#include "apps/launcher/linux/private_socket.h"

#include <sys/stat.h>
#include <sys/un.h>

#include <csignal>

#include "apps/launcher/linux/private_folder.h"
#include "core/bytes/text.h"
#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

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

PrivateListener::PrivateListener(os::EventLoop& loop, pid_t pid, std::string_view suffix,
                                 std::function<void(os::Fd)> on_client)
    : on_client_(std::move(on_client)), path_(private_folder()), watch_(loop, [this](uint32_t) {
        os::Fd client = os::accept_from(listener_.get());
        // With no free descriptor the listener stays readable, and the loop would spin.
        if (!client && (errno == EMFILE || errno == ENFILE)) watch_.stop();
        if (client) on_client_(std::move(client));
      }) {
  if (path_.empty()) return;
  path_ /= std::to_string(pid).append(suffix);
  // Rename after listen(), because connect_to_rooms() removes a socket that refuses connections.
  const std::filesystem::path unready = path_.native() + ".new";
  unlink(unready.c_str());
  listener_ = open_at(unready, bind);
  if (listener_ && listen(listener_.get(), 8) == 0 && rename(unready.c_str(), path_.c_str()) == 0)
    set_accepting(true);
}

PrivateListener::~PrivateListener() {
  if (listener_) unlink(path_.c_str());
}

void PrivateListener::set_accepting(bool accepting) {
  accepting ? watch_.set(listener_.get(), POLLIN) : watch_.stop();
}

std::vector<RoomConnection> connect_to_rooms(std::string_view suffix) {
  std::vector<RoomConnection> rooms;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(private_folder(), ignored)) {
    const std::string process = entry.path().stem();
    const auto pid = parse_decimal(process, INT32_MAX);
    if (!pid) continue;
    const bool is_wanted = entry.path().extension() == suffix;
    // A socket for another purpose is tried only if its process is gone, to remove the socket.
    if (!is_wanted && (entry.path().extension() == ".new" || kill(static_cast<pid_t>(*pid), 0) == 0))
      continue;
    os::Fd socket = open_at(entry.path(), connect);
    const int error = socket ? 0 : errno;
    if (error == ECONNREFUSED) unlink(entry.path().c_str());
    if (is_wanted && (socket || error == EAGAIN)) rooms.push_back({process, std::move(socket)});
  }
  return rooms;
}

std::optional<pid_t> own_peer(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid())
    return std::nullopt;
  return peer.pid;
}

}  // namespace relan::launcher
