#include "support/json_lines.hpp"

#include <nlohmann/json.hpp>
#include <sstream>
#include <unordered_set>

#include "support/interrupt.hpp"
#include "support/json.hpp"

namespace perfrepro {
namespace {

class LineFinder : public nlohmann::json_sax<Json> {
 public:
  LineFinder(const std::string& text, std::size_t most_values)
      : text_(text), stream_(text), most_values_(most_values) {}

  JsonLines find() {
    Json::sax_parse(stream_, this);
    return std::move(found_);
  }

  bool null() override { return note_value(); }
  bool boolean(bool /*value*/) override { return note_value(); }
  bool number_integer(number_integer_t /*value*/) override { return note_value(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return note_value(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override {
    return note_value();
  }
  bool string(string_t& /*value*/) override { return note_value(); }
  bool binary(binary_t& /*value*/) override { return note_value(); }
  bool start_object(std::size_t /*size*/) override { return open_level(); }
  bool start_array(std::size_t /*size*/) override { return open_level(); }
  bool end_object() override { return close_level(); }
  bool end_array() override { return close_level(); }

  bool key(string_t& name) override {
    key_line_ = present_line();
    if (!keys_.back().insert(name).second && !found_.repeated_key) {
      found_.repeated_key = {key_line_, "the key '" + name + "' is given twice"};
    }
    return true;
  }

  bool parse_error(std::size_t position, const std::string& token,
                   const Json::exception& error) override {
    found_.syntax_error = {line_at(position), explain(error.what(), position, token)};
    return false;
  }

 private:
  [[nodiscard]] std::string explain(std::string message, std::size_t position,
                                    const std::string& token) const {
    if (trim(text_).empty()) return "the file is empty";
    if (position > text_.size()) return "the JSON ends too early: the file is cut off";
    const char last = text_[position - 1];
    if (last == '/' || last == '#') return "JSON allows no comments";
    if (last == '\'') return "JSON needs double quotes, not single ones";
    if (last == '<') return "this is not JSON: it may be HTML, or an unresolved merge conflict";
    const auto before =
        position < 2 ? std::string::npos : text_.find_last_not_of(" \t\r\n", position - 2);
    if ((last == '}' || last == ']') && before != std::string::npos && text_[before] == ',') {
      return std::string("JSON allows no comma before '") + last + "'";
    }
    if (const auto dash = message.find(" - "); dash != std::string::npos) {
      message.erase(0, dash + 3);
    }
    constexpr std::size_t kShownLetters = 40;
    if (token.size() > kShownLetters) {
      message = replace_all(message, token, "..." + token.substr(token.size() - kShownLetters));
    }
    return "not valid JSON: " + message;
  }

  std::size_t line_at(std::size_t position) {
    // The last byte read may be the line end that showed where a number stops.
    for (; counted_ + 1 < std::min(position, text_.size()); ++counted_) {
      const char letter = text_[counted_];
      if (letter == '\n' || (letter == '\r' && text_[counted_ + 1] != '\n')) ++line_;
    }
    return line_;
  }

  std::size_t present_line() {
    return line_at(
        static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in)));
  }

  bool note_value() {
    interrupts_.step();
    found_.of_values.push_back(key_line_ != 0 ? std::exchange(key_line_, 0) : present_line());
    return found_.of_values.size() < most_values_;
  }

  bool open_level() {
    keys_.emplace_back();
    return note_value();
  }

  bool close_level() {
    keys_.pop_back();
    return true;
  }

  const std::string& text_;
  std::istringstream stream_;
  std::size_t most_values_;
  JsonLines found_;
  InterruptCheck interrupts_;
  std::vector<std::unordered_set<std::string>> keys_;
  std::size_t key_line_ = 0;
  std::size_t counted_ = 0;
  std::size_t line_ = 1;
};

}  // namespace

JsonLines find_json_lines(const std::string& text, std::size_t most_values) {
  return LineFinder(text, most_values).find();
}

}  // namespace perfrepro
