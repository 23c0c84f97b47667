#include "workloads/declaration.hpp"

#include "matrix/libtorch.hpp"
#include "support/json.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

std::vector<Declaration> read_declarations(const fs::path& folder) {
  std::vector<Declaration> declarations;
  for (const auto& file : folder_entries(folder)) {
    if (file.extension() != ".json") continue;
    const JsonNode node = JsonNode::load(file);
    declarations.push_back(
        {node.at("name").text(), node.at("folder").text(), node.texts_of("sources"),
         node.texts_of("labels"), node.text_of("summary"), node.text_of("min_torch"),
         node.text_of("device"), read_file(file), Version(node.text_of("threads")).part(0),
         node.texts_of("with"), node.texts_of("requirements")});
    if (const Strings words = node.texts_of("command"); !words.empty()) {
      declarations.back().command = {words, node.text_of("figure"),
                                     node.flag_of("higher_is_better"), node.text_of("steps")};
    }
  }
  return declarations;
}

}  // namespace

Declaration::Kind Declaration::kind_of(const fs::path& source) {
  const std::string ending = lower_case(source.extension().string());
  if (ending == ".py") return Kind::python;
  return ending == ".json" || ending == ".gz" ? Kind::replay : Kind::repro;
}

std::vector<Declaration> declarations_in(const Installation& installation,
                                         const std::vector<fs::path>& folders) {
  const TemporaryFolder scratch;
  Strings names;
  for (const auto& folder : folders) names.push_back(fs::canonical(folder).string());
  run_cmake_script(installation, "describe_repros",
                   {{"FOLDERS", join(names, ";")}, {"ANSWERS", scratch.path()}});
  return read_declarations(scratch.path());
}

std::vector<Declaration> catalogue(const Installation& installation) {
  // Read from the folders themselves, so that a new or changed repro needs no new CMake run.
  std::vector<fs::path> folders;
  const fs::path built_in = installation.resources / "repros";
  for (const auto& folder : folder_entries(built_in)) {
    if (fs::exists(folder / "CMakeLists.txt")) folders.push_back(folder);
  }
  std::map<std::string, Declaration> by_name;
  for (auto& declaration : declarations_in(installation, folders)) {
    by_name[declaration.name] = declaration;
  }
  for (auto& declaration : read_declarations(installation.declarations)) {
    if (declaration.folder.parent_path() != built_in) by_name[declaration.name] = declaration;
  }
  std::vector<Declaration> all;
  all.reserve(by_name.size());
  for (auto& [name, declaration] : by_name) all.push_back(std::move(declaration));
  return all;
}

}  // namespace perfrepro
