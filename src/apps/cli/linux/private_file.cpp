#include "apps/cli/arguments.h"
#include "apps/cli/machine.h"

namespace relan::cli {

std::filesystem::path settings_folder() {
  const std::filesystem::path chosen = environment("XDG_CONFIG_HOME");
  return chosen.is_absolute() ? chosen : std::filesystem::path(environment("HOME")) / ".config";
}

void replace_private_file(const std::filesystem::path& file, std::string_view contents) {
  const os::Fd folder(os::check(open(file.parent_path().c_str(), O_DIRECTORY | O_CLOEXEC), "open a folder"));
  std::string temporary = file.string() + ".XXXXXX";
  const os::Fd written(os::check(mkostemp(temporary.data(), O_CLOEXEC), "make a file"));  // has mode 0600
  try {
    while (!contents.empty())
      contents.remove_prefix(
          static_cast<size_t>(os::check(write(written.get(), contents.data(), contents.size()), "write")));
    os::check(fsync(written.get()), "write");
    std::filesystem::rename(temporary, file);
  } catch (const std::system_error&) {
    unlink(temporary.c_str());
    throw;
  }
  os::check(fsync(folder.get()), "write");
}

}  // namespace relan::cli
