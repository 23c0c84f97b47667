#pragma once

#include <optional>
#include <string>

#include "model/package_source.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// The value of `cuda` that asks for the CPU.
constexpr const char* kNoCuda = "none";
/// The value of `torch` that asks for a Python without it.
constexpr const char* kNoTorch = "none";
constexpr const char* kCurrentStack = "current";
/// The first of the matrix's defaults that suits the machine.
constexpr const char* kKnownGoodStack = "known-good";
/// Begins the key that gives a Python package a version.
constexpr const char* kPackagePrefix = "pkg.";
/// With `git`: a commit that is undone in the checkout, and a command that is then run there.
constexpr const char* kRevertKey = "git.revert";
constexpr const char* kBuildKey = "git.build";

/// A STACK as written: `current`, a name or a path, if any, and then its keys.
struct StackParts {
  std::string head;
  StringMap keys;
};

/// Checks every key and value, and gives values their usual spelling. Throws BadInput.
StackParts split_stack(const std::string& text);
std::string join_stack(const StackParts& parts);

/// Its `label`, or else the text itself.
std::string shown_name(const std::string& text);

/// The head of a STACK that begins with a path, whatever is wrong with its keys.
std::string leading_path(const std::string& text);

/// The usual spelling of a key: `pkg.Scikit_Learn` is `pkg.scikit-learn`, and `pkg.torch` is
/// `torch`.
std::string stack_key(const std::string& written);

/// The usual spelling of a key's value, or its placeholder. Throws BadInput for an unknown key or
/// value.
std::string stack_value(const std::string& key, const std::string& value);

/// A package's name as indexes spell it: lower case, with single dashes.
std::string package_name(const std::string& written);

/// `torch`, `cuda` or `cudnn`.
bool is_version_key(const std::string& key);

/// A STACK with its name looked up.
struct StackSpec {
  enum class Origin { current, folder, release };

  /// As the user wrote it, but for withheld values. Results and test names carry this.
  std::string text;
  Origin origin = Origin::current;
  fs::path folder;
  StringMap keys;
  /// The requirements file, environment.yml or `collect_env` output that it began with, if any.
  fs::path file = {};
  /// A lock file that it began with, and the folder that its paths start from. Planning installs
  /// that, and sets `folder`.
  fs::path lock = {};
  fs::path project = {};
  /// It is compared with a revision, so an installed copy must not stand in for the work tree.
  bool is_work_tree = false;
  /// It begins as `current` would if the user had no torch.
  bool is_known_good = false;
  /// For the result of a Python workload.
  Strings notes = {};

  [[nodiscard]] std::string value(const std::string& key) const { return lookup(keys, key); }
  [[nodiscard]] bool is_plain_current() const {
    return origin == Origin::current && keys.empty() && file.empty() && !is_known_good;
  }
  [[nodiscard]] bool has_no_torch() const { return value("torch") == kNoTorch; }
  /// It names a CUDA or a cuDNN, which only a GPU would use.
  [[nodiscard]] bool wants_gpu() const;
  /// Nothing if any source will do.
  [[nodiscard]] std::optional<PackageSource> source() const;
  /// The keys that are applied inside the measuring process.
  [[nodiscard]] StringMap settings() const;
  /// The real values of the `env.NAME` keys, by NAME.
  [[nodiscard]] StringMap environment() const;
  /// The `pkg.NAME` keys, by NAME.
  [[nodiscard]] StringMap packages() const;
  /// Those of `pkg.NAME`, `python`, `date`, the git keys and Python's own settings that it has.
  /// They mean nothing to a C++ program.
  [[nodiscard]] Strings python_keys() const;
};

}  // namespace perfrepro
