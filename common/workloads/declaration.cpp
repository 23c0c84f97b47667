#include "workloads/declaration.hpp"

#include <nlohmann/json.hpp>

#include "matrix/build_tools.hpp"
#include "matrix/libtorch.hpp"
#include "support/json.hpp"
#include "support/ranges.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

/// The stack's CMake project reads this text too, and needs absolute paths.
std::string with_paths_under(const fs::path& base, const fs::path& file) {
  Json declaration = JsonNode::load(file).raw();
  const auto resolve = [&](Json& path) { path = (base / path.get<std::string>()).string(); };
  resolve(declaration.at("folder"));
  for (const char* key : {"sources", "requirements"}) {
    for (auto& path : declaration.at(key)) resolve(path);
  }
  return json_line(declaration);
}

std::vector<Declaration> read_declarations(const fs::path& folder, const fs::path& base = {}) {
  std::vector<Declaration> declarations;
  for (const auto& file : folder_entries(folder)) {
    if (file.extension() != ".json") continue;
    const std::string json = base.empty() ? read_file(file) : with_paths_under(base, file);
    const JsonNode node = JsonNode::parse(json, file.string());
    declarations.push_back({node.at("name").text(), node.at("folder").text(),
                            node.texts_of("sources"), node.texts_of("labels"),
                            node.text_of("summary"), node.text_of("min_torch"),
                            node.text_of("device"), json, Version(node.text_of("threads")).part(0),
                            node.texts_of("with"), node.texts_of("requirements")});
    if (const Strings words = node.texts_of("command"); !words.empty()) {
      declarations.back().command = {words,
                                     node.texts_of("figure"),
                                     node.flag_of("higher_is_better"),
                                     node.flag_of("lower_is_better"),
                                     node.text_of("steps"),
                                     node.text_of("serve"),
                                     node.text_of("ready")};
    }
    declarations.back().known = node.text_of("known");
    declarations.back().project = node.text_of("project");
    declarations.back().project_options = node.text_of("project_options");
    const Strings compared = node.texts_of("compare");
    for (std::size_t index = 0; index + 1 < compared.size(); index += 2)
      declarations.back().compared.emplace_back(compared[index], compared[index + 1]);
  }
  return declarations;
}

std::vector<Declaration> shipped_repros(const Installation& installation) {
  if (!installation.shipped_declarations.empty())
    return read_declarations(installation.shipped_declarations, installation.resources);
  // Read from the folders themselves, so that a new or changed repro needs no new CMake run.
  std::vector<fs::path> folders;
  for (const auto& folder : folder_entries(installation.resources / "repros")) {
    if (fs::exists(folder / "CMakeLists.txt")) folders.push_back(folder);
  }
  return declarations_in(installation, folders);
}

}  // namespace

Declaration::Kind Declaration::kind_of(const fs::path& source) {
  const std::string ending = lower_case(source.extension().string());
  if (ending == ".py") return Kind::python;
  return ending == ".json" || ending == ".gz" ? Kind::replay : Kind::repro;
}

std::vector<Declaration> declarations_in(const Installation& installation,
                                         const std::vector<fs::path>& folders) {
  if (!includes(installation.cmake, "/") && !find_program(installation.cmake)) {
    throw MissingBuildTools("a replay file, a sweep, or a folder with a CMakeLists.txt, " +
                            missing_build_tools(installation));
  }
  const TemporaryFolder scratch;
  Strings names;
  for (const auto& folder : folders) names.push_back(fs::canonical(folder).string());
  run_cmake_script(installation, "describe_repros",
                   {{"FOLDERS", join(names, ";")}, {"ANSWERS", scratch.path()}});
  return read_declarations(scratch.path());
}

std::vector<Declaration> catalogue(const Installation& installation) {
  const fs::path built_in = installation.resources / "repros";
  std::map<std::string, Declaration> by_name;
  for (auto& declaration : shipped_repros(installation)) by_name[declaration.name] = declaration;
  for (auto& declaration : read_declarations(installation.declarations)) {
    if (declaration.folder.parent_path() != built_in) by_name[declaration.name] = declaration;
  }
  return mapped(by_name, [](const auto& entry) { return entry.second; });
}

}  // namespace perfrepro
