#include "apps/launcher/common/program_name.h"

#include <gtest/gtest.h>

namespace relan::launcher {
namespace {

TEST(ProgramName, IsTheGameBehindItsWrappers) {
  EXPECT_EQ(program_name({"/usr/games/openttd", "save.sav"}), "openttd");
  EXPECT_EQ(program_name({"env", "WINEPREFIX=/a/b", "wine", "C:\\Games\\Blur.exe", "-w"}), "Blur.exe");
  EXPECT_EQ(program_name({"wine", "start", "/unix", "/games/Blur.exe"}), "Blur.exe");
  EXPECT_EQ(program_name({"gamemoderun", "/bin/sh", "./start.sh"}), "start.sh");
  EXPECT_EQ(program_name({"java", "-jar", "lib/triplea.jar"}), "triplea.jar");
}

TEST(ProgramName, IsNeverAnOptionsValue) {
  EXPECT_EQ(program_name({"sh", "-c", "game --password secret"}), "sh");
  EXPECT_EQ(program_name({"env", "PASSWORD=secret"}), "env");
  EXPECT_EQ(program_name({}), "");
}

}  // namespace
}  // namespace relan::launcher
