#include "matrix/installation.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "matrix/probe.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/withheld_values.hpp"

namespace perfrepro {
namespace {

fs::path home_folder() {
  fs::path home =
      fs::canonical("/proc/self/exe").parent_path().parent_path() / "share" / "perfrepro";
  if (!fs::exists(home / "home.json")) {
    throw CannotMeasure(fmt::format("{} is missing: keep bin/ and share/ of perfrepro side by side",
                                    (home / "home.json").string()));
  }
  return home;
}

}  // namespace

fs::path resources_folder() {
  const fs::path home = home_folder();
  return fs::weakly_canonical(home / JsonNode::load(home / "home.json").at("resources").text());
}

Installation Installation::find(const fs::path& project) {
  const fs::path home = home_folder();
  const JsonNode description = JsonNode::load(home / "home.json");
  Installation found;
  found.resources = resources_folder();
  found.driver_library = fs::weakly_canonical(home / description.at("driver").text());
  found.is_checkout = description.flag_of("checkout");
  if (description.find("declarations"))
    found.shipped_declarations = home / description.text_of("declarations");
  if (description.flag_of("wheel")) found.python_prefix = home.parent_path().parent_path();
  found.builds = cache_folder() / "builds";
  found.thresholds = "thresholds";
  found.matrix = found.resources / "matrix" / "stacks.json";

  const fs::path tree = project.empty() ? fs::path(description.text_of("project")) : project;
  if (tree.empty()) return found;
  const fs::path folder = fs::absolute(tree) / "perfrepro";
  if (!fs::exists(folder / "project.json")) {
    throw BadInput(
        fmt::format("{} is not the build folder of a project that uses perfrepro", tree.string()));
  }
  const JsonNode settings = JsonNode::load(folder / "project.json");
  recall_withheld_values(try_read_file(tree / "CMakeCache.txt").value_or(""));
  found.cmake = settings.at("cmake").text();
  found.compiler = settings.text_of("compiler");
  found.libtorch = settings.text_of("libtorch");
  found.thresholds = settings.at("thresholds").text();
  found.matrix = settings.at("matrix").text();
  found.builds = folder / "builds";
  found.declarations = folder / "declarations";
  return found;
}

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
