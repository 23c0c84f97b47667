#pragma once

#include "matrix/install/installers.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace perfrepro {

/// For a test that hides the index, from which perfrepro would fetch uv.
inline std::string path_with_uv() {
  return uv_program().parent_path().string() + ":" + environment_variable("PATH");
}

/// Writes a wheel of one package with these files into `folder`, and returns its path.
inline fs::path make_wheel(const fs::path& folder, const std::string& name,
                           const std::string& version, const StringMap& files,
                           const std::string& metadata = "",
                           const std::string& tag = "py3-none-any") {
  const TemporaryFolder scratch;
  const std::string stem = replace_all(name, "-", "_") + "-" + version;
  const fs::path package = scratch.path() / replace_all(name, "-", "_");
  const fs::path record = scratch.path() / (stem + ".dist-info");
  for (const auto& [file, text] : files) write_file_atomically(package / file, text);
  write_file_atomically(record / "METADATA", "Metadata-Version: 2.1\nName: " + name +
                                                 "\nVersion: " + version + "\n" + metadata);
  write_file_atomically(record / "WHEEL",
                        "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + tag + "\n");
  write_file_atomically(record / "RECORD", "");
  fs::create_directories(folder);
  fs::path wheel = folder / (stem + "-" + tag + ".whl");
  run_command({{"python3", "-m", "zipfile", "-c", wheel, package, record}});
  return wheel;
}

}  // namespace perfrepro
