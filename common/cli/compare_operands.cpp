#include "cli/compare_operands.hpp"

#include <fmt/format.h>

#include "model/stack_text.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"

namespace perfrepro {
namespace {

bool is_within_a_file_name(const std::string& operand, std::size_t at) {
  std::error_code absent;
  for (std::size_t end = at; end != std::string::npos;) {
    end = operand.find_first_of("/@", end + 1);
    if (fs::exists(operand.substr(0, end), absent)) return true;
    if (end != std::string::npos && operand[end] == '/') break;
  }
  return false;
}

}  // namespace

SubjectOperand split_subject(const std::string& operand) {
  std::size_t at = operand.find('@');
  while (at != std::string::npos && is_within_a_file_name(operand, at))
    at = operand.find('@', at + 1);
  if (at == std::string::npos) return {operand, kCurrentStack};
  if (at == 0 || at + 1 == operand.size()) {
    throw BadInput(fmt::format("'{}' needs a workload before the @ and a stack after it, as in {}",
                               operand, "model.py/step@torch=2.3.0"));
  }
  return {operand.substr(0, at), operand.substr(at + 1)};
}

bool names_saved_result(const std::string& operand) {
  std::error_code absent;
  const fs::file_status status = fs::status(operand, absent);
  if (!fs::exists(status)) return ends_with(operand, ".json") && !includes(operand, "@");
  if (fs::is_directory(status) || ends_with(operand, ".py")) return false;
  // A pipe can be read only once.
  return !fs::is_regular_file(status) || !ends_with(operand, ".json") ||
         JsonNode::load_edited(operand).text_of("kind") != "replay";
}

}  // namespace perfrepro
