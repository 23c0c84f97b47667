#include "matrix/git/untracked_files.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <regex>

#include "support/errors.hpp"

namespace perfrepro {
namespace {

bool lies_in(const fs::path& path, const fs::path& folder) {
  return starts_with(path.string() + "/", folder.string() + "/");
}

bool is_compiled_program(const fs::path& file) {
  std::array<char, 4> start{};
  std::ifstream(file).read(start.data(), start.size());
  return std::string_view(start.data(), start.size()) == "\177ELF";
}

constexpr std::size_t kMostNamedFiles = 4;

class FileLinker {
 public:
  explicit FileLinker(const Checkout& checkout)
      : checkout_(checkout), theirs_(checkout.work_tree()), ours_(checkout.folder()) {}

  void add_named_file(const fs::path& file, bool is_workload) {
    std::error_code absent;
    const auto target = checkout_.counterpart(file);
    if (!target || !fs::is_regular_file(file, absent) || is_in_environment(file)) return;
    const fs::path name = target->lexically_relative(ours_);
    if (!is_vacant(name)) {
      if (is_workload && try_read_file(*target) != try_read_file(file))
        notes_.push_back(name.string() +
                         " is the commit's own, which differs from the work tree's");
      return;
    }
    if (is_workload && is_compiled_program(file)) {
      throw CannotMeasure(
          name.string() +
          " was built from the work tree, and the commit lacks it: give the command that builds it "
          "as git.build= in the stack, or as --build to bisect");
    }
    // A new folder of benchmarks brings its helpers. A package is the code under test, and does
    // not.
    const fs::path folder = name.parent_path();
    const bool brings_neighbours =
        is_workload && is_vacant(folder) && !fs::exists(theirs_ / folder / "__init__.py");
    borrowed_.push_back(name);
    if (!is_workload && name.extension() != ".py") return link(name);
    copy(name);
    if (!brings_neighbours) return;
    for (const auto& entry : folder_entries(theirs_ / folder)) {
      const fs::path neighbour = folder / entry.filename();
      if (entry.extension() != ".py" || !is_vacant(neighbour)) {
        link(neighbour);
        continue;
      }
      copy(neighbour);
      borrowed_.push_back(neighbour);
    }
  }

  void add_untracked_files() {
    const Strings listing = {"ls-files", "-z", "--others", "--directory", "--exclude-standard"};
    const Strings ignored = listing + Strings{"--ignored"};
    for (const auto& name : git_entries(theirs_, ignored)) {
      // A package's build generates such modules, as _version.py.
      const bool is_generated = ends_with(name, ".py") && is_vacant(name) &&
                                fs::exists((ours_ / name).parent_path() / "__init__.py");
      if (!is_generated) continue;
      copy(name);
      borrowed_.push_back(name);
    }
    for (const Strings& arguments : {listing, ignored}) {
      for (const auto& name : git_entries(theirs_, arguments))
        link(ends_with(name, "/") ? name.substr(0, name.size() - 1) : name);
    }
  }

  /// The checkout has a pointer for each file in Git LFS, and the user's repository the content.
  void add_large_files() {
    constexpr std::uintmax_t kLargestPointer = 1024;
    const std::regex pointer(R"(\noid sha256:((..)(..)[0-9a-f]{60})\n)");
    for (const auto& name : git_entries(ours_, {"ls-files", "-z", ":(attr:filter=lfs)"})) {
      std::error_code absent;
      const std::string text =
          fs::file_size(ours_ / name, absent) > kLargestPointer ? "" : read_file(ours_ / name);
      std::smatch oid;
      if (!std::regex_search(text, oid, pointer)) continue;
      fs::path content =
          git_folder_of(theirs_) / "lfs/objects" / oid.str(2) / oid.str(3) / oid.str(1);
      if (!fs::exists(content)) {
        const Strings listing = {"ls-files", "-z", "--stage", "--", ":(literal)" + name};
        const bool was_fetched = fs::file_size(theirs_ / name, absent) != text.size() && !absent;
        if (!was_fetched) continue;
        if (git_entries(theirs_, listing) != git_entries(ours_, listing)) {
          throw CannotMeasure(
              fmt::format("{} is in Git LFS, and its content at commit {} is not here; `git lfs "
                          "fetch origin {}` fetches it",
                          name, checkout_.commit(), checkout_.commit()));
        }
        content = theirs_ / name;
      }
      fs::remove(ours_ / name);
      fs::create_symlink(content, ours_ / name);
    }
  }

  Strings finish() {
    if (!borrowed_.empty())
      notes_.push_back("taken from the work tree, since the commit lacks them: " +
                       first_few(borrowed_, kMostNamedFiles));
    if (!linked_.empty())
      notes_.push_back("untracked and shared with the work tree: " +
                       first_few(linked_, kMostNamedFiles));
    for (const auto& name : checkout_.empty_submodules()) {
      notes_.push_back(
          fmt::format("the submodule {} is empty, because its commit is not here; `git submodule "
                      "update --init` fetches it",
                      name));
    }
    return notes_;
  }

 private:
  /// Nothing is there, and putting something there would not write through a link.
  [[nodiscard]] bool is_vacant(const fs::path& name) const {
    fs::path place = ours_;
    for (const auto& part : name) {
      const auto status = fs::symlink_status(place /= part);
      if (!fs::is_directory(status)) return !fs::exists(status);
    }
    return false;
  }

  [[nodiscard]] static bool is_in_environment(const fs::path& file) {
    const fs::path prefix = file.parent_path().parent_path();
    return fs::exists(prefix / "pyvenv.cfg") || fs::exists(prefix / "conda-meta");
  }

  void copy(const fs::path& name) const {
    fs::create_directories((ours_ / name).parent_path());
    fs::copy_file(theirs_ / name, ours_ / name);
  }

  void link(const fs::path& name) {
    const fs::path source = theirs_ / name;
    if (name.filename() == "__pycache__" || name.extension() == ".pyc" || lies_in(ours_, source))
      return;
    if (is_vacant(name)) {
      fs::create_directories((ours_ / name).parent_path());
      fs::create_symlink(source, ours_ / name);
      const bool is_of_interest = !starts_with(name.string(), ".") && name.extension() != ".py";
      if (is_of_interest && !contains(borrowed_, name.string())) linked_.push_back(name);
    } else if (fs::is_directory(fs::symlink_status(ours_ / name)) && fs::is_directory(source)) {
      for (const auto& entry : folder_entries(source)) link(name / entry.filename());
    }
  }

  const Checkout& checkout_;
  const fs::path& theirs_;
  const fs::path& ours_;
  Strings borrowed_;
  Strings linked_;
  Strings notes_;
};

}  // namespace

Strings link_untracked_files(const Checkout& checkout, const std::vector<fs::path>& named,
                             const fs::path& folder) {
  try {
    FileLinker linker(checkout);
    for (const auto& file : named) linker.add_named_file(file, &file == named.data());
    if (const auto start = checkout.counterpart(folder)) fs::create_directories(*start);
    linker.add_large_files();
    linker.add_untracked_files();
    return linker.finish();
  } catch (const fs::filesystem_error& error) {
    throw CannotMeasure(fmt::format("the checkout could not be completed: {}", error.what()));
  }
}

}  // namespace perfrepro
