#include "workloads/command/figure.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <regex>

#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/program_output.hpp"

namespace perfrepro {
namespace {

constexpr std::string_view kInScratch = "{scratch}/";

}  // namespace

struct Figure::Compiled {
  std::regex expression;
};

Figure::Figure(std::string name, std::string source)
    : name_(std::move(name)), source_(std::move(source)) {
  if (starts_with(source_, kInScratch) && includes(source_, "#/")) return;
  if (starts_with(source_, kInScratch) || includes(source_, ".json#")) {
    throw BadInput(fmt::format(
        "--figure '{}' must be like '{{scratch}}/out.json#/latency/p99_ms', with the command "
        "writing that file",
        source_));
  }
  try {
    compiled_ = std::make_shared<Compiled>(Compiled{std::regex(source_)});
  } catch (const std::regex_error& error) {
    throw BadInput(fmt::format(
        "--figure '{}' is not a regular expression ({}); one that works is '([0-9.]+) samples/s'",
        source_, error.what()));
  }
}

std::vector<FigureValue> Figure::values_in(const std::string& line) const {
  // The matcher recurses for each letter.
  constexpr std::size_t kLongest = 2000;
  static const std::regex number(
      R"(-?(\d{1,3}(,\d{3})+(?!\d)|\d+|(?=\.\d))(\.\d*)?([eE][-+]?\d+)?)");
  if (is_in_file()) return {};
  const std::string text = line.substr(0, kLongest);
  std::vector<FigureValue> values;
  for (std::sregex_iterator match(text.begin(), text.end(), compiled_->expression), end;
       match != end; ++match) {
    const auto& found = (*match)[match->size() > 1 ? 1 : 0];
    std::smatch digits;
    const double value = std::regex_search(found.first, found.second, digits, number)
                             ? std::strtod(replace_all(digits.str(), ",", "").c_str(), nullptr)
                             : 0;
    if (!(value > 0 && std::isfinite(value))) {
      throw CannotMeasure(fmt::format(
          "--figure matched '{}', which is not a number above zero; put the number in the first "
          "pair of brackets, and match only the lines that have it",
          as_output(found.str())));
    }
    const std::string before(text.begin(), digits[0].first);
    const std::string after(digits[0].second, text.end());
    // In "ms: 5 it/s: 200", each unit stands before its number.
    static const std::regex next_label(R"(^\s+[^\s:=]+[:=].*)");
    const auto unit = std::regex_match(after, next_label) ? std::nullopt : unit_after(after);
    const bool has_label = ends_with(trim(before), ":") || ends_with(trim(before), "=");
    values.push_back({value, unit || !has_label ? unit : unit_before(before)});
  }
  return values;
}

FigureValue Figure::value_in_file(const fs::path& scratch) const {
  const std::size_t sign = source_.find("#/");
  const std::string file = source_.substr(kInScratch.size(), sign - kInScratch.size());
  const std::string pointer = source_.substr(sign + 1);
  const auto text = try_read_file(scratch / file);
  if (!text) throw CannotMeasure(fmt::format("the command wrote no {}{}", kInScratch, file));
  try {
    const Json written = Json::parse(*text);
    const double value = written.at(Json::json_pointer(pointer));
    if (!(value > 0)) throw CannotMeasure(source_ + " is not a number above zero");
    Strings keys = split(pointer, '/');
    while (keys.size() > 1 && !unit_before(keys.back())) keys.pop_back();
    return {value, unit_before(keys.back())};
  } catch (const Json::exception& error) {
    throw CannotMeasure(fmt::format("{} holds no number: {}", source_, as_output(error.what())));
  }
}

std::vector<Figure> figures_of(const CommandSpec& spec) {
  // A lone expression may itself begin like a name, as in 'time=(\S+)'.
  if (spec.figures.size() == 1 && spec.serve.empty() && !includes(spec.figures[0], "={scratch}"))
    return {Figure("figure", spec.figures[0])};
  static const std::regex named(R"(([A-Za-z]\w*)=([\s\S]+))");
  std::vector<Figure> figures;
  for (const auto& text : spec.figures) {
    std::smatch parts;
    if (!std::regex_match(text, parts, named))
      throw BadInput(fmt::format("--figure '{0}' needs a name here, as in 'latency={0}'", text));
    for (const auto& other : figures) {
      if (other.name() == parts[1]) throw BadInput("two figures are named " + other.name());
    }
    figures.emplace_back(parts[1], parts[2]);
  }
  return figures;
}

}  // namespace perfrepro
