// Finds a LibTorch and reads its version from its files, with no need of CMake. A CMake project
// does the same with cmake/PerfreproLocateTorch.cmake, and a test holds the two to one answer.

#include <fmt/format.h>

#include <regex>

#include "matrix/libtorch.hpp"
#include "matrix/probe.hpp"
#include "support/errors.hpp"
#include "support/version.hpp"

namespace perfrepro {
namespace {

using Places = std::vector<fs::path>;

/// A folder that may not be read holds nothing.
bool is_present(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

Places torch_packages_under(const fs::path& prefix) {
  Places packages;
  for (const auto& folder : folder_entries(prefix / "lib")) {
    const fs::path package = folder / "site-packages" / "torch";
    if (starts_with(folder.filename().string(), "python3") && is_present(package))
      packages.push_back(package);
  }
  return packages;
}

fs::path torch_package_of(const fs::path& python) {
  return probe_interpreter(python).value_or(Interpreter{}).torch;
}

/// The first group of a pattern in the first of the files that matches it, or the empty string.
std::string find_in_files(const char* pattern, const Places& files) {
  const std::regex expression(pattern);
  for (const auto& file : files) {
    const std::string text = try_read_file(file).value_or("");
    if (std::smatch match; std::regex_search(text, match, expression)) return match[1];
  }
  return {};
}

Places possible_torch_roots(const fs::path& place) {
  if (!is_present(place)) return {};
  if (!fs::is_directory(place)) {
    if (!is_named_python(place)) return {};
    return {torch_package_of(place)};
  }
  const Places packages = torch_packages_under(place);
  Places roots = {place, place / "torch", place / "libtorch"};
  roots += packages;
  const std::string text = place;
  if (std::smatch match; std::regex_match(text, match, std::regex("(.*)/share/cmake(/Torch)?/?"))) {
    roots.emplace_back(match[1].str());
  } else if (packages.empty() && is_present(place / "pyvenv.cfg")) {
    roots.push_back(torch_package_of(place / "bin" / "python"));
  }
  return roots;
}

std::optional<fs::path> torch_root_in(const fs::path& place) {
  for (const auto& candidate : possible_torch_roots(place)) {
    const fs::path library = candidate / "lib" / "libc10.so";
    if (candidate.empty() || !is_present(library)) continue;
    // conda-forge's Python package only links to the LibTorch in its prefix.
    for (const auto& root : {fs::canonical(library).parent_path().parent_path(), candidate}) {
      if (is_present(root / "include" / "ATen" / "ATen.h")) return fs::canonical(root);
    }
  }
  return std::nullopt;
}

LibTorch describe_libtorch(const fs::path& root) {
  Places python_files = {root / "version.py"};
  for (const auto& package : torch_packages_under(root))
    python_files.push_back(package / "version.py");
  const fs::path build_version = root / "build-version";

  LibTorch found{root, find_in_files(R"(__version__ = '(\d+\.\d+\.\d+))", python_files),
                 is_present(root / "lib" / "libc10_cuda.so"), ""};
  if (found.version.empty()) {
    found.version = find_in_files(
        R"((\d+\.\d+\.\d+))", {build_version, root / "share/cmake/Torch/TorchConfigVersion.cmake"});
  }
  if (found.version.empty()) {
    throw BadInput(
        fmt::format("the LibTorch in {} does not say which release it is", root.string()));
  }
  if (!found.has_cuda) return found;
  found.cuda = find_in_files(R"(\ncuda[^=\n]*= '(\d+\.\d+))", python_files);
  if (found.cuda.empty()) {
    found.cuda = find_in_files(R"(\+cu(\d+))", {build_version});
    if (!found.cuda.empty()) found.cuda.insert(found.cuda.size() - 1, ".");
  }
  return found;
}

std::optional<fs::path> users_torch_root() {
  if (const std::string named = environment_variable("Torch_DIR"); !named.empty()) {
    if (auto root = torch_root_in(named)) return root;
    throw BadInput(fmt::format("Torch_DIR is {}, which is not part of a LibTorch", named));
  }
  for (const auto& prefix : split(environment_variable("CMAKE_PREFIX_PATH"), ':')) {
    if (auto root = torch_root_in(prefix)) return root;
  }
  for (const char* python : {"python3", "python"}) {
    if (auto root = torch_root_in(torch_package_of(python))) return root;
  }
  return std::nullopt;
}

}  // namespace

std::optional<LibTorch> locate_libtorch(const fs::path& place) {
  const auto root = place.empty() ? users_torch_root() : torch_root_in(place);
  return root ? std::optional(describe_libtorch(*root)) : std::nullopt;
}

std::optional<LibTorch> locate_current_libtorch(const Installation& installation) {
  auto found = locate_libtorch(installation.libtorch);
  if (!found && !installation.libtorch.empty()) {
    throw CannotMeasure(fmt::format("the LibTorch that CMake found, {}, is gone: run CMake again",
                                    installation.libtorch.string()));
  }
  return found;
}

std::string python_of_torch(const fs::path& folder) {
  // "3.7" for a package that holds _C.cpython-37m-x86_64-linux-gnu.so.
  constexpr std::string_view kStart = "_C.cpython-3";
  for (const auto& package : Places{folder, folder / "torch"} + torch_packages_under(folder)) {
    for (const auto& file : folder_entries(package)) {
      const std::string name = file.filename().string();
      if (starts_with(name, kStart))
        return "3." + Version(name.substr(kStart.size())).first_parts(1).text();
    }
  }
  return {};
}

}  // namespace perfrepro
