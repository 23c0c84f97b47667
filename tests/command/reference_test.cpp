// Parts of docs/reference.md are generated. PERFREPRO_WRITE_REFERENCE=1 makes these tests write
// them.

#include <regex>

#include "tests/command/command_fixture.hpp"

namespace perfrepro {
namespace {

struct HelpRow {
  std::string name;
  std::string meaning;
  Strings commands = {};
};

/// The rows under a heading of the help. A long name has its meaning on the next line.
std::vector<HelpRow> rows_under(const std::string& heading, const std::string& help) {
  const std::size_t start = help.find("\n" + heading + ":\n");
  if (start == std::string::npos) return {};
  const std::string part = help.substr(start, help.find("\n\n", start) - start);
  const std::regex row(R"(\n  (\S+(?: \S+)*)\s{2,}(.+))");
  std::vector<HelpRow> rows;
  for (std::sregex_iterator found(part.begin(), part.end(), row), end; found != end; ++found)
    rows.push_back({found->str(1), found->str(2)});
  return rows;
}

std::string help_of(const Strings& words) {
  return run_command({Strings{PERFREPRO_PROGRAM} + words + Strings{"--help"}}).log;
}

std::string table_line(const Strings& cells) {
  const auto escaped = [](const std::string& cell) { return replace_all(cell, "|", "\\|"); };
  return "| " + join(mapped(cells, escaped), " | ") + " |\n";
}

std::string reference_of_commands() {
  const auto commands = rows_under("Subcommands", help_of({}));
  std::string text = "| Command | What it does | Operands |\n|---|---|---|\n";
  std::vector<HelpRow> options;
  for (const auto& command : commands) {
    const std::string help = help_of({command.name});
    const auto operands = rows_under("Positionals", help);
    text += table_line({"`" + command.name + "`", command.meaning, operands.at(0).meaning});
    for (const auto& option : rows_under("Options", help)) {
      if (option.name == "-h,--help") continue;
      const auto known = find_if(options, [&](const HelpRow& other) {
        return other.name == option.name && other.meaning == option.meaning;
      });
      (known == options.end() ? options.emplace_back(option) : *known).commands += {command.name};
    }
  }
  sort_by(options,
          [](const HelpRow& option) { return option.name.substr(option.name.find("--")); });
  text += "\n| Option | Meaning | Commands |\n|---|---|---|\n";
  for (const auto& [name, meaning, own] : options) {
    text += table_line({"`" + replace_all(name, " REQUIRED", "") + "`", meaning,
                        own.size() == commands.size() ? "all" : join(own, ", ")});
  }
  return text;
}

/// "[limit]" for a list of that object, and nothing for a plain value.
std::string object_in(const Json& key) {
  if (key.contains("anyOf")) return object_in(key.at("anyOf").back());
  if (key.contains("$ref")) return split(key.at("$ref").get<std::string>(), '/').back();
  const std::string item = key.contains("items") ? object_in(key.at("items")) : "";
  return item.empty() ? item : "[" + item + "]";
}

std::string reference_of_results() {
  const Json schema = published_schema();
  std::string text = "| Object | Keys | Notes |\n|---|---|---|\n";
  for (const auto& [name, definition] : schema.at("definitions").items()) {
    Strings keys = mapped(bases_of(definition), [](const auto& base) { return "+" + base; });
    Strings notes = {definition.value("description", "")};
    const Json own = definition.value("properties", definition.value("enum", Json::array()));
    for (const auto& [key, value] : own.items()) {
      const std::string word = own.is_array() ? value.get<std::string>() : key;
      const std::string object = object_in(value);
      keys.push_back("`" + word + "`" + (object.empty() || object == key ? "" : ":" + object));
      if (value.contains("description"))
        notes.push_back("`" + key + "`: " + value.value("description", ""));
    }
    text += table_line({name, join(keys, ", "), trim(join(notes, " "))});
  }
  return text;
}

void expect_generated(const std::string& part, const std::string& generated) {
  const fs::path file = source_folder() / "docs" / "reference.md";
  std::string page = read_file(file);
  const std::string opening = "<!-- generated: " + part + " -->\n";
  ASSERT_THAT(page, HasSubstr(opening));
  const std::size_t start = page.find(opening) + opening.size();
  const std::size_t length = page.find("<!-- end -->", start) - start;
  if (environment_variable("PERFREPRO_WRITE_REFERENCE").empty()) {
    EXPECT_EQ(page.substr(start, length), generated) << "PERFREPRO_WRITE_REFERENCE=1 rewrites it";
  } else {
    write_file_atomically(file, page.replace(start, length, generated));
  }
}

TEST(Reference, HasTheProgramsCommandsAndOptions) {
  expect_generated("commands", reference_of_commands());
}

TEST(Reference, HasTheSchemasKeys) { expect_generated("results", reference_of_results()); }

TEST(ResultSchema, TakesWhatEachReleaseHasStored) {
  int results = 0;
  for (const auto& entry : fs::recursive_directory_iterator(source_folder() / "tests/stored")) {
    if (entry.path().parent_path().filename() != "results") continue;
    ++results;
    EXPECT_THAT(schema_violations(nlohmann::json::parse(read_file(entry.path()))), IsEmpty())
        << entry.path();
  }
  EXPECT_GT(results, 0);
}

TEST(ResultSchema, RefusesAnUnknownKeyAWrongTypeAndAMissingKey) {
  const auto sound =
      nlohmann::json::parse(read_file(source_folder() / "tests/stored/1/results/compare.json"));
  for (const char* patch : {R"([{"op": "add", "path": "/cases/0/base/samples/0/x", "value": 1}])",
                            R"([{"op": "replace", "path": "/cases/0/ratio", "value": "2"}])",
                            R"([{"op": "remove", "path": "/base/environment"}])"})
    EXPECT_THAT(schema_violations(sound.patch(nlohmann::json::parse(patch))), Not(IsEmpty()))
        << patch;
}

}  // namespace
}  // namespace perfrepro
