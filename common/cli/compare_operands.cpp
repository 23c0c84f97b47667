#include "cli/compare_operands.hpp"

#include "support/json.hpp"

namespace perfrepro {

bool names_saved_result(const std::string& operand) {
  std::error_code absent;
  const fs::file_status status = fs::status(operand, absent);
  if (!fs::exists(status)) return ends_with(operand, ".json") && !includes(operand, "@");
  if (fs::is_directory(status) || ends_with(operand, ".py") || ends_with(operand, ".ipynb") ||
      ends_with(operand, "asv.conf.json"))
    return false;
  // A pipe can be read only once.
  return !fs::is_regular_file(status) || !ends_with(operand, ".json") ||
         JsonNode::load_edited(operand).text_of("kind") != "replay";
}

}  // namespace perfrepro
