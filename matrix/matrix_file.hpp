#pragma once

#include <string>
#include <vector>

#include "model/stack_text.hpp"

namespace perfrepro {

struct NamedStack {
  std::string name;
  Strings tiers;
  /// `current` or a path, for a stack that is already on disk.
  std::string from;
  StringMap keys;
  /// The stack that CI compares this one against.
  std::string base;
  std::string note;
};

/// matrix/stacks.json, or a file like it.
class Matrix {
 public:
  static constexpr int kFormat = 1;

  Matrix() = default;
  explicit Matrix(const fs::path& file);

  [[nodiscard]] const std::vector<NamedStack>& stacks() const { return stacks_; }
  [[nodiscard]] const NamedStack* find(const std::string& name) const;
  [[nodiscard]] Strings tiers() const;

  /// What `current` means on a machine without LibTorch: the first of these that suits it.
  [[nodiscard]] const Strings& defaults() const { return defaults_; }

  /// Replaces each tier's name by its stacks.
  [[nodiscard]] Strings expand(const Strings& stacks_or_tiers) const;

  [[nodiscard]] StackSpec parse(const std::string& written) const;

 private:
  std::vector<NamedStack> stacks_;
  Strings defaults_;
  fs::path folder_;
};

}  // namespace perfrepro
