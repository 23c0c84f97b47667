#include "report/document.hpp"

#include <fmt/format.h>

#include <cctype>
#include <nlohmann/json.hpp>

namespace perfrepro {
namespace {

bool is_blank(const Block& block) {
  return block.level > 1 && block.rows.empty() && block.lines.empty() &&
         (block.code + block.text).empty();
}

Strings plain_headings(const Block& block) {
  Strings headings = block.headings;
  for (auto& heading : headings) heading.erase(0, starts_with(heading, ">") ? 1 : 0);
  return headings;
}

/// In UTF-8, a letter may go on for several bytes.
std::size_t letters_in(const std::string& text) {
  return count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

std::string markdown_text(const std::string& text) {
  const std::string plain = printable(text);
  const auto is_in_word = [&](std::size_t at) {
    return at < plain.size() && std::isalnum(static_cast<unsigned char>(plain[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const char letter = plain[at];
    if (letter == '&' || letter == '<' || letter == '>') {
      escaped += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : "&gt;";
      continue;
    }
    const bool may_emphasize = letter == '_' && !(is_in_word(at - 1) && is_in_word(at + 1));
    if (may_emphasize || contains(std::string_view("\\`*[]|#~$!"), letter)) escaped += '\\';
    escaped += letter == '\n' ? ' ' : letter;
  }
  return escaped;
}

std::string markdown_table(const Block& block) {
  const auto line = [](const Strings& cells) {
    std::string row = "|";
    for (const auto& cell : cells) row += " " + (cell.empty() ? "-" : markdown_text(cell)) + " |";
    return row + '\n';
  };
  std::string text = line(plain_headings(block)) + '|';
  for (const auto& heading : block.headings) text += starts_with(heading, ">") ? "--:|" : "---|";
  text += '\n';
  for (const auto& row : block.rows) text += line(row);
  return text;
}

}  // namespace

Block paragraph(const std::string& title, const std::string& text, int level) {
  Block block{title};
  block.text = text;
  block.level = level;
  return block;
}

Block shell_block(const std::string& title, const Strings& commands) {
  return {title, {}, {}, {}, join(commands, "\n"), "sh"};
}

std::string hanging(const std::string& text) { return replace_all(trim(text), "\n", "\n  "); }

std::string terminal_table(const Block& block, std::vector<std::size_t> least_widths) {
  std::vector<Strings> rows = {plain_headings(block)};
  rows += block.rows;
  std::vector<std::size_t> widths = std::move(least_widths);
  widths.resize(block.headings.size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths.at(column) = std::max(widths.at(column), letters_in(row[column]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - letters_in(row[column]), ' ');
      const bool is_figure = starts_with(block.headings[column], ">");
      line += (is_figure ? padding + row[column] : row[column] + padding) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string to_terminal(const Document& document) {
  std::string text;
  for (const Block& block : document) {
    if (is_blank(block)) continue;
    std::string body = block.text.empty() ? "" : block.text + '\n';
    if (!block.rows.empty()) body += terminal_table(block);
    for (const auto& line : block.lines) body += hanging(line) + '\n';
    if (!block.code.empty()) body += "  " + hanging(block.code) + '\n';
    if (!block.title.empty()) text += block.title + ":\n";
    for (const auto& line : split(body, '\n'))
      text += trim(line).empty() ? "\n" : (block.title.empty() ? "" : "  ") + line + '\n';
    text += '\n';
  }
  return text;
}

std::string to_markdown(const Document& document) {
  Strings parts;
  for (const Block& block : document) {
    if (is_blank(block)) continue;
    if (!block.title.empty())
      parts.push_back(std::string(block.level, '#') + ' ' + markdown_text(block.title) + '\n');
    if (!block.text.empty()) parts.push_back(markdown_text(block.text) + '\n');
    if (!block.rows.empty()) parts.push_back(markdown_table(block));
    if (!block.lines.empty()) parts.emplace_back();
    for (const auto& line : block.lines) parts.back() += "- " + markdown_text(line) + '\n';
    if (block.code.empty()) continue;
    const std::string code = printable(trim(block.code));
    std::string fence = "```";
    while (includes(code, fence)) fence += '`';
    parts.push_back(fmt::format("{0}{1}\n{2}\n{0}\n", fence, block.language, code));
  }
  return join(parts, "\n");
}

Json to_page(const Document& document) {
  Json blocks = Json::array();
  for (const Block& block : document) {
    if (is_blank(block)) continue;
    blocks.push_back({{"title", block.title},
                      {"level", block.level},
                      {"text", block.text},
                      {"headings", plain_headings(block)},
                      {"rows", block.rows},
                      {"lines", block.lines},
                      {"code", block.code}});
  }
  return blocks;
}

}  // namespace perfrepro
