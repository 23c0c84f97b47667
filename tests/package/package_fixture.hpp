#pragma once

#include "tests/command/command_fixture.hpp"

namespace perfrepro {

/// Where the archive that CPack made was unpacked, and where the tests' build folders go.
inline fs::path package_folder() { return PERFREPRO_PACKAGE_FOLDER; }
inline fs::path unpacked() { return folder_entries(package_folder() / "unpacked").at(0); }

class PackageTest : public CommandTest {
 protected:
  PackageTest() {
    if (*PERFREPRO_LIBTORCH != '\0') set_variable("Torch_DIR", PERFREPRO_LIBTORCH);
    for (const char* name : {"CDASH_URL", "CDASH_TOKEN", "PERFREPRO_STACK", "PERFREPRO_BASE_STACK",
                             "PERFREPRO_LABELS"}) {
      set_variable(name, "");
    }
  }

  /// Runs any program with the test's variables, and expects it to succeed or to fail.
  std::string expect_of(bool succeeds, const Strings& arguments) {
    const Completed completed = run_command({arguments, command({"list"}).environment});
    EXPECT_EQ(completed.status.ok(), succeeds) << shell_line(arguments) << '\n' << completed.log;
    return completed.log;
  }
};

}  // namespace perfrepro
