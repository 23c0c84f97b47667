#include "workloads/command/figure_units.hpp"

#include <regex>

#include "support/text.hpp"

namespace perfrepro {
namespace {

std::optional<double> milliseconds_in(const std::string& unit) {
  static const std::map<std::string, double> known = {
      {"ns", 1e-6},   {"nsec", 1e-6},    {"nanosecond", 1e-6}, {"us", 1e-3},
      {"usec", 1e-3}, {"\u00b5s", 1e-3}, {"\u03bcs", 1e-3},    {"microsecond", 1e-3},
      {"ms", 1},      {"msec", 1},       {"millisecond", 1},   {"s", 1e3},
      {"sec", 1e3},   {"second", 1e3},   {"min", 6e4},         {"minute", 6e4}};
  const std::string word = lower_case(unit);
  auto found = known.find(word);
  if (found == known.end() && word.size() > 3 && word.back() == 's')
    found = known.find(word.substr(0, word.size() - 1));
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

/// Words, and each '/' as "per". Any other sign ends them, unless it is one of `spaces`.
Strings words_of_unit(const std::string& text, const std::string& spaces) {
  std::string plain;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_letter = std::isalpha(byte) != 0 || byte > 0x7F;
    if (!is_letter && letter != '/' && !includes(spaces, {&letter, 1})) break;
    plain += is_letter ? std::string(1, letter) : letter == '/' ? " per " : " ";
  }
  return words_of(plain);
}

bool is_word_for_rate(const std::string& word) {
  return contains(Strings{"fps", "qps", "rps", "tps", "hz", "flops", "gflops", "tflops"},
                  lower_case(word));
}

/// A tool may switch between "900 kB/s" and "1.1 MB/s" from one run to the next.
double multiple_in(const std::string& word) {
  static const std::regex prefixed("([kKMG])(i?)B?");
  std::smatch found;
  if (!std::regex_match(word, found, prefixed)) return 1;
  const double step = found.length(2) > 0 ? 1024 : 1000;
  return found[1] == "G" ? step * step * step : found[1] == "M" ? step * step : step;
}

}  // namespace

std::optional<FigureUnit> unit_after(const std::string& text) {
  constexpr std::size_t kMostWordsBeforePer = 2;
  const Strings words = words_of_unit(text, " \t[#(");
  if (words.empty()) return std::nullopt;
  if (const auto time = milliseconds_in(words[0])) return FigureUnit{false, *time};
  if (is_word_for_rate(words[0])) return FigureUnit{true};
  for (std::size_t at = 0; at <= kMostWordsBeforePer && at + 1 < words.size(); ++at) {
    if (const auto time = milliseconds_in(words[at + 1]); time && words[at] == "per")
      return FigureUnit{true, multiple_in(words[0]) * 1e3 / *time};
  }
  return std::nullopt;
}

std::optional<FigureUnit> unit_before(const std::string& text) {
  std::string others;
  for (char sign = 1; sign < '\x7F'; ++sign) others += sign;
  const Strings words = words_of_unit(text, others);
  if (words.empty()) return std::nullopt;
  if (is_word_for_rate(words.back())) return FigureUnit{true};
  const auto time = milliseconds_in(words.back());
  if (time && words.size() > 1 && words.end()[-2] == "per") return FigureUnit{true, 1e3 / *time};
  // In a row of statistics, "min" is the least.
  if (!time || lower_case(words.back()) == "min") return std::nullopt;
  return FigureUnit{false, *time};
}

}  // namespace perfrepro
