#include "apps/launcher/linux/private_files.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <tuple>

#include "apps/launcher/common/error.h"
#include "apps/launcher/linux/addresses.h"
#include "apps/launcher/linux/files.h"

namespace relan::launcher {
namespace {

// A tmpfs is mounted here during setup, so nothing is written to disk. The bind mounts keep the tmpfs alive.
constexpr const char* kStage = "/tmp";

std::string staged(std::string_view name) { return std::string(kStage) + "/" + std::string(name); }

int bind_over(const std::string& source, const char* target) {
  return mount(source.c_str(), target, nullptr, MS_BIND, nullptr);
}

// Returns an invalid Fd before Linux 5.2.
os::Fd copy_mount(const char* path) {
  return os::Fd(open_tree(AT_FDCWD, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC));
}

// A sysfs lists the adapters of the network namespace that mounted it. The kernel refuses a new mount if
// parts of /sys are hidden, as in a container. The game then sees the machine's list.
void override_adapter_list() {
  const std::string sys = staged("sys");
  if (mkdir(sys.c_str(), 0755) != 0) return;
  if (mount("sysfs", sys.c_str(), "sysfs", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) != 0)
    return;
  bind_over(sys + "/devices/virtual/net", "/sys/devices/virtual/net");
  bind_over(sys + "/class/net", "/sys/class/net");
}

}  // namespace

// Skips a file that the machine does not have: the C library's defaults suit the LAN.
os::Fd PrivateFiles::cover(const char* target, std::string_view name, std::string_view text) {
  if (access(target, F_OK) != 0) return {};
  const std::string path = staged(name);
  os::Fd file(os::check(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644), "make a private file"));
  os::check(fchmod(file.get(), 0644), "make a private file");
  os::check(write(file.get(), text.data(), text.size()), "write a private file");
  os::check(bind_over(path, target), (std::string("cover ") + target).c_str());
  if (os::Fd spare = copy_mount(target)) covers_.push_back({target, std::move(spare)});
  return file;
}

os::Fd PrivateFiles::mount_all(bool internet) {
  // MS_SLAVE: drives that are mounted later still appear, and our mounts do not propagate out.
  os::check(mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "make the mounts private");
  os::check(mount("relan", kStage, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0755"), "mount a tmpfs on /tmp");

  os::Fd hosts = cover("/etc/hosts", "hosts", "");
  if (!hosts) {
    throw CommandError(
        "this machine has no /etc/hosts, which relan needs for the members' names. An empty file will do: "
        "sudo touch /etc/hosts");
  }
  host_name_file_ = cover("/etc/hostname", "hostname", read_file("/etc/hostname"));
  cover("/etc/nsswitch.conf", "nsswitch.conf", with_local_host_lookups(read_file("/etc/nsswitch.conf")));
  // Under --internet every query gets an answer, but the machine may first wait for its dead name servers.
  cover("/etc/resolv.conf", "resolv.conf",
        "nameserver " + to_string(kNameServer) + (internet ? "\noptions timeout:30\n" : "\n"));
  // Hide nscd, which the C library would query before reading these files.
  cover("/var/run/nscd/socket", "nscd", "");
  override_adapter_list();

  os::check(umount2(kStage, MNT_DETACH), "uncover /tmp");
  mount_table_.reset(open("/proc/self/mounts", O_RDONLY | O_CLOEXEC));
  return hosts;
}

void PrivateFiles::write_host_name(const std::string& name) const {
  const std::string line = name + "\n";
  if (host_name_file_ && pwrite(host_name_file_.get(), line.data(), line.size(), 0) > 0)
    std::ignore = ftruncate(host_name_file_.get(), std::ssize(line));
}

void PrivateFiles::restore() {
  is_waiting_ = false;
  for (Cover& one : covers_) {
    struct stat ours{};
    struct stat seen{};
    if (fstat(one.spare.get(), &ours) != 0) continue;
    if (stat(one.target, &seen) == 0 && seen.st_dev == ours.st_dev && seen.st_ino == ours.st_ino) continue;
    if (move_mount(one.spare.get(), "", AT_FDCWD, one.target,
                   MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS) == 0) {
      one.spare = copy_mount(one.target);
    } else {
      is_waiting_ = true;
    }
  }
}

int hide_socket(const std::string& path) { return bind_over("/dev/null", path.c_str()) == 0 ? 0 : errno; }

std::string with_local_host_lookups(std::string_view nsswitch) {
  std::string text;
  while (!nsswitch.empty()) {
    const std::string_view line = take_until(nsswitch, '\n');
    if (!trim(line).starts_with("hosts")) text.append(line).append("\n");
  }
  return text + "hosts: files dns\n";
}

}  // namespace relan::launcher
