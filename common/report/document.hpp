#pragma once

#include "support/json.hpp"
#include "support/progress.hpp"

/// What every view is made of, and its three printers. Text stays text in each of them.
namespace perfrepro {

/// Its members are printed in this order, except that `text` follows the title. A block with
/// nothing but a title and headings is left out, unless that is the title of the whole.
struct Block {
  std::string title;
  /// A heading that starts with '>' aligns its column to the right.
  Strings headings = {};
  std::vector<Strings> rows = {};
  Strings lines = {};
  std::string code = {};
  std::string language = "python";
  std::string text = {};
  /// Of the title: 1 is the highest.
  int level = 3;
};
using Document = std::vector<Block>;

Block paragraph(const std::string& title, const std::string& text, int level = 3);
Block shell_block(const std::string& title, const Strings& commands);

std::string to_terminal(const Document& document);
/// GitHub's dialect.
std::string to_markdown(const Document& document);
/// For `drawBlocks` in page/elements.js.
Json to_page(const Document& document);

/// The table alone. `least_widths` lets several tables line up.
std::string terminal_table(const Block& block, std::vector<std::size_t> least_widths = {});
/// Puts two spaces before each line but the first.
std::string hanging(const std::string& text);

}  // namespace perfrepro
