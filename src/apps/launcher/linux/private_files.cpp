#include "apps/launcher/linux/private_files.h"

#include <sys/mount.h>
#include <sys/stat.h>

#include "apps/launcher/common/error.h"
#include "apps/launcher/linux/addresses.h"
#include "apps/launcher/linux/files.h"
#include "core/bytes/text.h"

namespace relan::launcher {
namespace {

// A tmpfs covers this for a moment. It lives on in what is bound from it.
constexpr const char* kStage = "/tmp";

std::string staged(std::string_view name) { return std::string(kStage) + "/" + std::string(name); }

int bind_over(const std::string& source, const char* target) {
  return mount(source.c_str(), target, nullptr, MS_BIND, nullptr);
}

// A file that the machine does not have is left out: the C library's defaults then suit the LAN.
os::Fd cover(const char* target, std::string_view name, std::string_view text) {
  if (access(target, F_OK) != 0) return {};
  const std::string path = staged(name);
  os::Fd file(os::check(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644), "make a private file"));
  os::check(fchmod(file.get(), 0644), "make a private file");
  os::check(write(file.get(), text.data(), text.size()), "write a private file");
  os::check(bind_over(path, target), (std::string("cover ") + target).c_str());
  return file;
}

// /sys shows the adapters of whoever mounted it. The kernel refuses a new one where parts of the old
// one are hidden, as in a container, and the game then runs with the old.
void cover_adapter_list() {
  const std::string sys = staged("sys");
  if (mkdir(sys.c_str(), 0755) != 0) return;
  if (mount("sysfs", sys.c_str(), "sysfs", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) != 0)
    return;
  bind_over(sys + "/devices/virtual/net", "/sys/devices/virtual/net");
  bind_over(sys + "/class/net", "/sys/class/net");
}

}  // namespace

os::Fd mount_private_files() {
  // Drives plugged in later still appear, and nothing of ours leaks out.
  os::check(mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "make the mounts private");
  os::check(mount("relan", kStage, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0755"), "mount a tmpfs on /tmp");

  os::Fd hosts = cover("/etc/hosts", "hosts", "");
  if (!hosts) {
    throw Error(
        "this machine has no /etc/hosts, which relan needs for the members' names. An empty file will do: "
        "sudo touch /etc/hosts");
  }
  cover("/etc/nsswitch.conf", "nsswitch.conf", with_local_host_lookups(read_file("/etc/nsswitch.conf")));
  cover("/etc/resolv.conf", "resolv.conf", "nameserver " + to_string(kNameServer) + "\n");
  // The C library asks nscd before it reads any of these.
  cover("/var/run/nscd/socket", "nscd", "");
  cover_adapter_list();

  os::check(umount2(kStage, MNT_DETACH), "uncover /tmp");
  return hosts;
}

std::string with_local_host_lookups(std::string_view nsswitch) {
  std::string text;
  while (!nsswitch.empty()) {
    const std::string_view line = take_until(nsswitch, '\n');
    if (!trim(line).starts_with("hosts")) text.append(line).append("\n");
  }
  return text + "hosts: files dns\n";
}

}  // namespace relan::launcher
