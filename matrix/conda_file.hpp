#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/text.hpp"

namespace perfrepro {

struct NumberedLine {
  int number = 0;
  std::string text;
};

/// The lists of an environment.yml.
struct CondaFile {
  std::vector<NumberedLine> dependencies;
  std::vector<NumberedLine> pip;
  Strings channels;
  bool has_variables = false;
};

/// `file` is for messages. Throws BadInput with the line at fault.
CondaFile parse_conda_file(const std::string& text, const fs::path& file);

/// The addresses of the files in a pixi.lock's default environment, under "conda" and "pypi".
std::map<std::string, Strings> parse_pixi_lock(const std::string& text, const fs::path& file,
                                               const std::string& platform);

}  // namespace perfrepro
