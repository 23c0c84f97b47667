#include "workloads/command/figure.hpp"

#include <fmt/format.h>

#include <cmath>
#include <regex>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace perfrepro {

struct FigurePattern::Compiled {
  std::regex expression;
};

FigurePattern::FigurePattern(const std::string& expression) {
  try {
    compiled_ = std::make_shared<Compiled>(Compiled{std::regex(expression)});
  } catch (const std::regex_error& error) {
    throw BadInput(fmt::format(
        "--figure '{}' is not a regular expression ({}); one that works is '([0-9.]+) samples/s'",
        expression, error.what()));
  }
}

Numbers FigurePattern::figures_in(const std::string& line) const {
  // The matcher recurses for each letter.
  constexpr std::size_t kLongest = 2000;
  static const std::regex number(
      R"(-?(\d{1,3}(,\d{3})+(?!\d)|\d+|(?=\.\d))(\.\d*)?([eE][-+]?\d+)?)");
  const std::string text = line.substr(0, kLongest);
  Numbers figures;
  for (std::sregex_iterator match(text.begin(), text.end(), compiled_->expression), end;
       match != end; ++match) {
    const std::string found = match->str(match->size() > 1 ? 1 : 0);
    std::smatch digits;
    const double value = std::regex_search(found, digits, number)
                             ? std::strtod(replace_all(digits.str(), ",", "").c_str(), nullptr)
                             : 0;
    if (!(value > 0 && std::isfinite(value))) {
      throw CannotMeasure(fmt::format(
          "--figure matched '{}', which is not a number above zero; put the number in the first "
          "pair of brackets, and match only the lines that have it",
          found));
    }
    figures.push_back(value);
  }
  return figures;
}

}  // namespace perfrepro
