#include "report/table.hpp"

namespace perfrepro {
namespace {

/// In UTF-8, a letter may go on for several bytes.
std::size_t letters_in(const std::string& text) {
  return std::count_if(text.begin(), text.end(),
                       [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace

Table::Table(const Strings& headings) : rows_(1) {
  for (const auto& heading : headings) {
    right_aligned_.push_back(starts_with(heading, ">"));
    rows_[0].push_back(heading.substr(right_aligned_.back() ? 1 : 0));
  }
}

std::string Table::text() const {
  std::vector<std::size_t> widths = least_widths_;
  widths.resize(right_aligned_.size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), letters_in(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - letters_in(row[column]), ' ');
      line += (right_aligned_[column] ? padding + row[column] : row[column] + padding) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string hanging(const std::string& text) { return replace_all(trim(text), "\n", "\n  "); }

}  // namespace perfrepro
