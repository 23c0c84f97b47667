#include "matrix/git/checkout.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>
#include <regex>

#include "support/errors.hpp"
#include "support/process.hpp"

namespace perfrepro {
namespace {

Completed run_git(const fs::path& work_tree, const Strings& arguments,
                  const StringMap& variables = {}) {
  // Inside a git hook these variables would turn every command on the user's own repository.
  Command command{
      {"/usr/bin/env"}, {{"GIT_OPTIONAL_LOCKS", "0"}, {"GIT_LFS_SKIP_SMUDGE", "1"}}, work_tree};
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"})
    command.arguments += {"-u", name};
  command.environment.insert(variables.begin(), variables.end());
  // With no search upwards, since the cache may itself lie in a repository.
  command.environment["GIT_CEILING_DIRECTORIES"] = work_tree.parent_path();
  command.arguments.emplace_back("git");
  for (const char* setting :
       {"core.hooksPath=/dev/null", "core.fsmonitor=", "submodule.recurse=false"})
    command.arguments += {"-c", setting};
  command.arguments += arguments;
  return run_command(command);
}

std::string git_output(const fs::path& work_tree, const Strings& arguments,
                       const StringMap& variables = {}) {
  const Completed completed = run_git(work_tree, arguments, variables);
  if (completed.status.ok()) return completed.output;
  throw CannotMeasure(fmt::format("`git {}` failed in {}:\n{}", shell_line(arguments),
                                  work_tree.string(), completed.last_words(5)));
}

/// Variables that let a checkout fetch what a partial clone lacks, from that clone's remote and
/// into the cache. The settings may hold a token, so they are in no file or argument.
StringMap settings_for_checkout(const fs::path& source) {
  Strings settings = {"core.sparsecheckout\ntrue"};
  const std::regex of_remotes(R"((remote|url|http|credential)\.|core\.sshcommand)");
  for (const auto& entry : git_entries(source, {"config", "-z", "--list"})) {
    if (std::regex_search(entry, of_remotes, std::regex_constants::match_continuous))
      settings.push_back(includes(entry, "\n") ? entry : entry + "\ntrue");
  }
  StringMap variables = {{"GIT_CONFIG_COUNT", std::to_string(settings.size())},
                         {"GIT_TERMINAL_PROMPT", "0"}};
  for (std::size_t index = 0; index < settings.size(); ++index) {
    const std::string key = first_line(settings[index]);
    variables[fmt::format("GIT_CONFIG_KEY_{}", index)] = key;
    variables[fmt::format("GIT_CONFIG_VALUE_{}", index)] = settings[index].substr(key.size() + 1);
  }
  return variables;
}

/// A repository that reads the objects of `source`. Unlike `git worktree`, it leaves no trace
/// there.
void borrow_objects(const fs::path& source, const std::string& commit, const fs::path& target) {
  constexpr std::size_t kSha256Digits = 64;
  const fs::path theirs = git_folder_of(source);
  fs::create_directories(target);
  git_output(target, {"init", "--quiet", "--template="},
             {{"GIT_DEFAULT_HASH", commit.size() == kSha256Digits ? "sha256" : "sha1"}});
  const fs::path ours = target / ".git";
  write_file_atomically(ours / "objects/info/alternates", (theirs / "objects").string() + '\n');
  // What a killed checkout left, and a commit that the user's repository may have lost since.
  for (const char* name : {"index.lock", "HEAD.lock", "shallow"}) fs::remove(ours / name);
  write_file_atomically(ours / "HEAD", commit + '\n');
  if (const auto shallow = try_read_file(theirs / "shallow"))
    write_file_atomically(ours / "shallow", *shallow);
  const bool is_sparse =
      trim(run_git(source, {"config", "--bool", "core.sparseCheckout"}).output) == "true";
  const fs::path patterns =
      source / trim(git_output(source, {"rev-parse", "--git-path", "info/sparse-checkout"}));
  write_file_atomically(ours / "info/sparse-checkout",
                        is_sparse ? try_read_file(patterns).value_or("/*") : "/*");
}

}  // namespace

std::string commit_named(const fs::path& work_tree, const std::string& ref) {
  // In two steps, since a suffix would become part of a search such as `:/fix`.
  const Completed object = run_git(work_tree, {"rev-parse", "--verify", "--quiet", ref});
  if (!object.status.ok()) return {};
  const Completed commit =
      run_git(work_tree, {"rev-parse", "--verify", "--quiet", trim(object.output) + "^{commit}"});
  return commit.status.ok() && !starts_with(commit.output, "^") ? trim(commit.output) : "";
}

fs::path work_tree_holding(const fs::path& folder) {
  std::error_code unreadable;
  for (fs::path place = fs::weakly_canonical(folder, unreadable); place.has_relative_path();
       place = place.parent_path()) {
    if (fs::exists(place / ".git", unreadable)) return place;
  }
  return {};
}

Revision revision_of(const fs::path& work_tree) {
  const std::string commit = work_tree.empty() ? "" : commit_named(work_tree, "HEAD");
  return {
      commit,
      !commit.empty() &&
          !run_git(work_tree, {"status", "--porcelain", "--untracked-files=no"}).output.empty()};
}

fs::path git_folder_of(const fs::path& work_tree) {
  return work_tree / trim(git_output(work_tree, {"rev-parse", "--git-common-dir"}));
}

fs::path checkouts_folder() {
  return fs::weakly_canonical(fs::absolute(cache_folder())) / "checkouts";
}

Strings git_entries(const fs::path& work_tree, const Strings& arguments) {
  // Output comes line by line, so it ends with a line end that git did not write.
  return filtered(split(git_output(work_tree, arguments), '\0'),
                  [](const std::string& entry) { return !entry.empty() && entry != "\n"; });
}

Checkout::Checkout(fs::path work_tree, const std::string& ref) : work_tree_(std::move(work_tree)) {
  if (!find_program("git")) throw CannotMeasure("git=REF needs git on PATH");
  git_output(work_tree_,
             {"rev-parse", "--git-dir"});  // for git's own words if it refuses the folder
  commit_ = commit_named(work_tree_, ref);
  if (commit_.empty()) {
    const bool is_remote = !commit_named(work_tree_, "origin/" + ref).empty();
    throw CannotMeasure(fmt::format(
        "the repository {} has no commit '{}': {}", work_tree_.string(), ref,
        is_remote
            ? "write git=origin/" + ref
            : "correct the name, or fetch it; a shallow clone needs `git fetch --unshallow`"));
  }
  try {
    take_free_folder();
    check_out(work_tree_, commit_, folder_);
  } catch (const fs::filesystem_error& error) {
    throw CannotMeasure(fmt::format("git={} cannot be checked out: {}{}", ref, error.what(),
                                    cure_if_in_cache(checkouts_folder())));
  }
}

void Checkout::revert(const std::string& ref) const {
  const std::string commit = commit_named(work_tree_, ref);
  if (commit.empty())
    throw CannotMeasure(
        fmt::format("the repository {} has no commit '{}' to revert", work_tree_.string(), ref));
  // `git revert` would write objects, and so touch those of the user's that are the same.
  const std::string patch = folder_ / ".git" / "revert.patch";
  git_output(folder_, {"diff-tree", "--binary", "--output=" + patch, commit, commit + "^"},
             settings_for_checkout(work_tree_));
  git_output(folder_, {"apply", "-C1", "--whitespace=nowarn", patch});
}

void Checkout::take_free_folder() {
  const fs::path all = checkouts_folder() / short_hash(work_tree_.string());
  fs::create_directories(all);
  for (int number = 0;; ++number) {
    const fs::path lock = all / fmt::format("{}.lock", number);
    lock_ = Descriptor(open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
    // Code may rely on the name of its repository's folder.
    folder_ = all / std::to_string(number) / work_tree_.filename();
    if (lock_ && flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) return;
    if (!lock_ || errno != EWOULDBLOCK) throw CannotMeasure(file_failure("lock", lock, errno));
  }
}

void Checkout::check_out(const fs::path& source, const std::string& commit,
                         const fs::path& target) {
  borrow_objects(source, commit, target);
  git_output(target, {"reset", "--hard", "--quiet", commit}, settings_for_checkout(source));
  git_output(target, {"clean", "-ffdxq"});
  // Git only warns of a file that a partial clone lacks, and that it could not fetch.
  if (const Strings lost = git_entries(target, {"ls-files", "-z", "--deleted"}); !lost.empty()) {
    throw CannotMeasure(
        fmt::format("{} lacks the content of {} at commit {}; fetch that commit without --filter",
                    source.string(), lost[0], commit));
  }
  // Or make would take the work tree's build, which may be newer than this folder, for the
  // commit's.
  for (const auto& name :
       git_entries(source, {"diff-index", "-z", "--name-only", "--ignore-submodules", commit})) {
    utimensat(AT_FDCWD, (target / name).c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
    changed_.push_back((target / name).lexically_relative(folder_));
  }
  for (const auto& entry : git_entries(target, {"ls-files", "-z", "--stage"})) {
    if (!starts_with(entry, "160000 ")) continue;  // the mode of a submodule
    const std::string name = entry.substr(entry.find('\t') + 1);
    const std::string wanted = split(entry, ' ').at(1);
    if (fs::exists(source / name / ".git") && !commit_named(source / name, wanted).empty()) {
      check_out(source / name, wanted, target / name);
      continue;
    }
    fs::remove_all(target / name);
    fs::create_directory(target / name);
    empty_submodules_.push_back((target / name).lexically_relative(folder_));
  }
}

std::string Checkout::changed_compiled_source() const {
  const Strings suffixes =
      split(".c .cc .cpp .cxx .h .hpp .cu .cuh .rs .go .f .f90 .pyx .cmake", ' ');
  for (const fs::path& name : changed_) {
    const bool is_compiled = contains(suffixes, name.extension().string()) ||
                             name.filename() == "Makefile" || name.filename() == "CMakeLists.txt";
    // Git also lists a file that was only touched.
    if (is_compiled && try_read_file(folder_ / name) != try_read_file(work_tree_ / name))
      return name;
  }
  return {};
}

Strings Checkout::source_folders() const {
  Strings folders;
  for (const fs::path& tree : {folder_, work_tree_}) {
    Strings files = git_entries(
        tree, {"ls-files", "-z", "--recurse-submodules", "*/pyproject.toml", "*/setup.py"});
    files.insert(files.begin(), "");
    for (const auto& file : files) {
      for (const char* below : {"", "src", "lib", "python"}) {
        const fs::path name = fs::path(file).parent_path() / below;
        const bool is_package =
            !name.empty() && name != "src" && fs::exists(tree / name / "__init__.py");
        if (fs::is_directory(tree / name) && !is_package) add_once(folders, name.string());
      }
    }
  }
  return folders;
}

std::optional<fs::path> Checkout::counterpart(const fs::path& path) const {
  // The path as written comes first: a link in the work tree has its own counterpart.
  std::error_code unreadable;
  for (const fs::path& form : {path.lexically_normal(), fs::weakly_canonical(path, unreadable)}) {
    const fs::path relative = form.lexically_relative(work_tree_);
    if (relative == ".") return folder_;
    if (!relative.empty() && *relative.begin() != "..") return folder_ / relative;
  }
  return std::nullopt;
}

}  // namespace perfrepro
