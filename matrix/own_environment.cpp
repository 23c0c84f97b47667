#include "matrix/own_environment.hpp"

#include <cstdlib>

#include "matrix/probe.hpp"

namespace perfrepro {

void use_own_environment(const Installation& installation) {
  const fs::path& prefix = installation.python_prefix;
  if (prefix.empty()) return;
  const std::string programs = prefix / "bin";
  const bool is_environment =
      fs::exists(prefix / "pyvenv.cfg") || fs::exists(prefix / "conda-meta");
  const auto python = is_environment ? probe_interpreter(prefix / "bin" / "python3") : std::nullopt;
  const bool comes_first = python && (!python->torch.empty() || python->has_other_framework);
  const std::string others = environment_variable("PATH");
  const std::string path = others.empty() ? programs
                           : comes_first  ? programs + ":" + others
                                          : others + ":" + programs;
  setenv("PATH", path.c_str(), 1);
}

}  // namespace perfrepro
