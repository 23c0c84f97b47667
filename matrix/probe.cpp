#include "matrix/probe.hpp"

#include "matrix/installation.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/process.hpp"

namespace perfrepro {

std::optional<Interpreter> probe_interpreter(const fs::path& program) {
  const fs::path script = resources_folder() / "matrix" / "probe.py";
  Completed completed;
  try {
    completed = run_command({{program, script}});
  } catch (const CannotMeasure&) {
    return std::nullopt;
  }
  if (!completed.status.ok()) return std::nullopt;
  for (const auto& line : split(completed.output, '\n')) {
    if (!starts_with(line, R"({"version")")) continue;
    const JsonNode answer = JsonNode::parse(line, "the answer of " + program.string());
    return Interpreter{answer.at("version").text(),
                       answer.texts_of("sites"),
                       answer.text_of("torch"),
                       answer.flag_of("has_pip"),
                       answer.flag_of("has_venv"),
                       answer.flag_of("has_other_framework"),
                       answer.flag_of("has_cuda_packages"),
                       answer.text_of("full_version"),
                       answer.text_of("prefix")};
  }
  return std::nullopt;
}

bool is_named_python(const fs::path& program) {
  const std::string name = program.filename();
  return starts_with(name, "python") &&
         name.find_first_not_of("0123456789.", 6) == std::string::npos;
}

}  // namespace perfrepro
