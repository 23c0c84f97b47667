#include "model/files/history.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/files/result_file.hpp"

namespace perfrepro {

fs::path history_folder() { return cache_folder() / "history"; }

fs::path keep_in_history(const Json& result) {
  const std::string moment = replace_all(result.at("started").get<std::string>(), ":", "");
  fs::path file =
      history_folder() / fmt::format("{}-{}-{}.json", moment, result.at("kind").get<std::string>(),
                                     short_hash(json_line(result)));
  write_result_file(file, result, /*indent=*/-1);
  std::error_code not_ours;
  fs::permissions(history_folder(), fs::perms::owner_all, not_ours);
  return file;
}

}  // namespace perfrepro
