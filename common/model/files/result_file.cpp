#include "model/files/result_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "support/program_output.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

constexpr const char* kQuotedKey = "quoted";

/// Calls `visit` with each text, the object or array that holds it, and its JSON pointer.
template <class Visit>
void for_each_text(Json& owner, Json::json_pointer& place, const Visit& visit) {
  for (const auto& member : owner.items()) {
    Json& value = member.value();
    if (!value.is_string() && !value.is_structured()) continue;
    place.push_back(member.key());
    if (value.is_string()) {
      visit(value.get_ref<std::string&>(), owner, place);
    } else if (member.key() != "samples") {
      for_each_text(value, place, visit);
    }
    place.pop_back();
  }
}

template <class Visit>
void for_each_text(Json& root, const Visit& visit) {
  Json::json_pointer place;
  if (root.is_object()) for_each_text(root, place, visit);
}

bool is_fault(const Json& owner) {
  const auto says = [&](const char* key, const char* word) {
    return owner.contains(key) && owner.at(key) == word;
  };
  return says("verdict", "error") || says("standing", "untested");
}

/// Before `quoted`, a stack had its values, and nothing told a program's words from ours.
void upgrade(Json& result) {
  Strings gists;
  bool has_values = false;
  for_each_text(result, [&](std::string& text, const Json& owner, const auto& place) {
    if (place.back() == "stack" || place.back() == "recorded_on") {
      const std::string written = std::exchange(text, withhold_in_stack(text));
      has_values = has_values || text != written;
    } else if (place.back() == "reason" && is_fault(owner)) {
      add_once(gists, gist_of(text));
      text = as_output(text);
    }
  });
  if (!has_values && gists.empty()) return;
  for_each_text(result, [&](std::string& text, const Json& /*owner*/, const auto& place) {
    const auto is_under = [&](const char* key) { return includes(place.to_string(), key); };
    if (!is_under("/summary") && !is_under("/notes/") && !is_under("/pin/") && !is_under("/reason"))
      return;
    if (has_values) text = with_placeholders(text);
    for (const auto& gist : has_output(text) ? Strings{} : gists) {
      if (!gist.empty()) text = replace_all(text, gist, as_output(gist));
    }
  });
}

void restore_marks(Json& result) {
  if (!result.contains(kQuotedKey)) return upgrade(result);
  const Json quoted = result.at(kQuotedKey);
  if (quoted.empty()) return;
  for_each_text(result, [&](std::string& text, const Json& /*owner*/, const auto& place) {
    const auto marked = quoted.find(place.to_string());
    if (marked == quoted.end() || !marked->is_string()) return;
    const auto& original = marked->template get_ref<const std::string&>();
    text = without_marks(original) == text ? original : as_output(text);
  });
}

}  // namespace

void write_result_file(const fs::path& file, Json result, int indent) {
  std::map<std::string, std::string> quoted;
  for_each_text(result, [&](std::string& text, const Json& /*owner*/, const auto& place) {
    if (!has_output(text)) return;
    // A program may print the value that its stack gave it.
    text = without_marks(quoted[place.to_string()] = map_output(text, [](const auto& output) {
                           return as_output(with_placeholders(output));
                         }));
  });
  result[kQuotedKey] = quoted;
  write_file_atomically(file,
                        result.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n',
                        S_IRUSR | S_IWUSR);
}

JsonNode load_result_file(const fs::path& file) { return JsonNode::load(file, restore_marks); }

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
