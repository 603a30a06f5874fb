#pragma once

#include <vector>

#include "core/bytes/text.h"
#include "platform/os/fd.h"

namespace relan::launcher {

// Bind-mounts the LAN's versions over /etc/hosts and the other files that describe the network, in the
// caller's mount namespace. The kernel removes such a mount when the machine replaces the file under it, as
// a network manager does, so this class mounts the LAN's version again.
class PrivateFiles {
 public:
  // Returns the new /etc/hosts, open for writing. Call in the game's network namespace.
  os::Fd mount_all(bool internet);
  // Puts `name` in /etc/hostname.
  void write_host_name(const std::string& name) const;

  // Call restore() when fd() reports POLLPRI, and after timeout_ms(), which is -1 for no timeout.
  [[nodiscard]] int fd() const { return mount_table_.get(); }
  [[nodiscard]] int timeout_ms() const { return is_waiting_ ? kRetryMs : -1; }
  void restore();

 private:
  static constexpr int kRetryMs = 250;

  struct Cover {
    const char* target = nullptr;
    os::Fd spare;  // an unattached copy of the mount
  };

  os::Fd cover(const char* target, std::string_view name, std::string_view text);

  std::vector<Cover> covers_;
  os::Fd host_name_file_;
  os::Fd mount_table_;
  bool is_waiting_ = false;  // for the machine to create a file that it has deleted
};

// Keeps the processes of the caller's mount namespace from connecting to the Unix socket at `path`.
// Returns 0, or the errno of the failure.
int hide_socket(const std::string& path);

// Rewrites nsswitch.conf so that host lookups use no daemon outside the LAN.
std::string with_local_host_lookups(std::string_view nsswitch);

}  // namespace relan::launcher
