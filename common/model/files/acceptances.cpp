#include "model/files/acceptances.hpp"

#include <nlohmann/json.hpp>
#include <regex>

#include "support/folder_lock.hpp"
#include "support/json.hpp"

namespace perfrepro {

fs::path acceptances_file(const fs::path& thresholds) {
  return thresholds / "history" / "accepted.json";
}

Acceptances read_acceptances(const fs::path& file) {
  Acceptances all;
  if (std::error_code absent; !fs::exists(file, absent)) return all;
  const JsonNode root = JsonNode::load_edited(file);
  root.require_format(1);
  root.allow_only({"format", "accepted"});
  const std::regex moment(R"(\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\dZ)?)");
  for (const auto& node : root.at("accepted").items()) {
    node.allow_only({"case", "stack", "hardware", "until", "reason", "change"});
    all.push_back({node.at("case").text(), node.text_of("stack"), node.text_of("hardware"),
                   node.at("until").text(), trim(node.at("reason").text()),
                   node.text_of("change")});
    if (!std::regex_match(all.back().until, moment))
      node.at("until").fail(
          "expected a day such as 2026-01-15, or a moment such as 2026-01-15T02:00:00Z");
    if (all.back().reason.empty()) node.at("reason").fail("accepting a slowdown takes a reason");
  }
  return all;
}

void add_acceptances(const fs::path& file, const Acceptances& added) {
  const FolderLock lock(fs::absolute(file).parent_path());
  Acceptances all = read_acceptances(file);
  all.insert(all.end(), added.begin(), added.end());
  Json entries = Json::array();
  for (const auto& one : all) {
    Json& entry = entries.emplace_back();
    for (const auto& [key, text] : {std::pair("case", one.case_name),
                                    {"stack", one.stack},
                                    {"hardware", one.hardware},
                                    {"until", one.until},
                                    {"change", one.change},
                                    {"reason", one.reason}}) {
      if (!text.empty()) entry[key] = text;
    }
  }
  write_json_file(file, {{"format", 1}, {"accepted", entries}});
}

}  // namespace perfrepro
