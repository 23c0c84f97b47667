#include "model/files/history.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace perfrepro {

fs::path history_folder() { return cache_folder() / "history"; }

fs::path keep_in_history(const Json& result) {
  const std::string text = json_line(result) + '\n';
  const std::string moment = replace_all(result.at("started").get<std::string>(), ":", "");
  fs::path file =
      history_folder() /
      fmt::format("{}-{}-{}.json", moment, result.at("kind").get<std::string>(), short_hash(text));
  write_file_atomically(file, text);
  return file;
}

}  // namespace perfrepro
