#include "apps/launcher/linux/user_namespace.h"

#include <sstream>

#include "apps/launcher/linux/files.h"

namespace relan::launcher {
namespace {

// Maps every id of our own namespace to itself.
std::string identity_map(const std::string& file) {
  std::istringstream ranges(read_file("/proc/self/" + file));
  std::ostringstream map;
  for (std::string first, outside, count; ranges >> first >> outside >> count;)
    map << first << ' ' << first << ' ' << count << '\n';
  return map.str();
}

// Root may map every id, and needs to in order to keep its access to other users' files.
bool map_all(int proc_folder, const char* file) {
  return geteuid() == 0 && write_setting(file, identity_map(file), proc_folder) > 0;
}

void map_one(int proc_folder, const char* file, unsigned id) {
  const std::string number = std::to_string(id);
  os::check(write_setting(file, number + " " + number + " 1\n", proc_folder), "map your user and group ids");
}

}  // namespace

void map_ids(int proc_folder) {
  if (!map_all(proc_folder, "uid_map")) map_one(proc_folder, "uid_map", geteuid());
  if (map_all(proc_folder, "gid_map")) return;
  os::check(write_setting("setgroups", "deny", proc_folder), "map your user and group ids");
  map_one(proc_folder, "gid_map", getegid());
}

CommandError explain_setup_failure(const std::system_error& failure) {
  const std::string what = failure.what();
  switch (failure.code().value()) {
    case EPERM:
    case EACCES:
    case ENOSPC:
    case EUSERS:
    case ENOSYS:
    case EINVAL:
      return CommandError(
          "user namespaces are blocked on this machine (" + what +
          "), so the game was not started.\n"
          "  On Ubuntu 24.04 and later, install relan's AppArmor profile:\n"
          "    sudo scripts/install-apparmor-profile\n"
          "  or lift the restriction for every program until the next boot:\n"
          "    sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0\n"
          "  Elsewhere, sysctl must show user.max_user_namespaces and user.max_net_namespaces above 0,\n"
          "  and kernel.unprivileged_userns_clone = 1 if it exists. A container must allow unshare.");
    case EOPNOTSUPP:
    case EAFNOSUPPORT:
      return CommandError(
          "this kernel lacks veth or packet sockets (" + what +
          "). Run 'sudo modprobe -a veth af_packet', or reboot if the kernel was just updated.");
    default:
      return CommandError("the game's network could not be set up (" + what +
                          "). relan needs Linux 4.20 or later, with /proc mounted and a /tmp folder.");
  }
}

}  // namespace relan::launcher
