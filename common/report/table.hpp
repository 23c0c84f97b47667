#pragma once

#include <string>
#include <vector>

#include "support/text.hpp"

namespace perfrepro {

/// Rows under headings, for a terminal.
class Table {
 public:
  /// A heading that starts with '>' aligns its column to the right.
  explicit Table(const Strings& headings);

  void add_row(Strings cells) { rows_.push_back(std::move(cells)); }
  /// The least widths of the first columns, so that several tables line up.
  void keep_widths(std::vector<std::size_t> widths) { least_widths_ = std::move(widths); }
  [[nodiscard]] std::string text() const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<std::size_t> least_widths_;
  std::vector<Strings> rows_;
};

/// Puts two spaces before each line but the first.
std::string hanging(const std::string& text);

}  // namespace perfrepro
