#include "ops/profile/snippet.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "ops/replay/filling.hpp"
#include "ops/replay/guard.hpp"
#include "ops/replay/op_knowledge.hpp"

namespace perfrepro {
namespace {

class CallWriter {
 public:
  explicit CallWriter(const SnippetSetting& setting) : setting_(setting) {}

  std::vector<CallInput> inputs;

  std::string call(const std::string& op, const OpCall& recorded) {
    const std::size_t positional =
        recorded.arguments.size() - std::min(recorded.keywords.size(), recorded.arguments.size());
    Strings given;
    for (std::size_t index = 0; index < recorded.arguments.size(); ++index) {
      const std::string keyword = index < positional ? "" : recorded.keywords[index - positional];
      const std::string value =
          keyword == "device" ? "torch.device(device)" : expression(recorded.arguments[index]);
      if (keyword.empty() || value != "None")
        given.push_back(keyword.empty() ? value : keyword + "=" + value);
    }
    return fmt::format("torch.ops.aten.{}({})", op, join(given, ", "));
  }

 private:
  std::string expression(const Argument& argument) {
    if (argument.kind == Argument::Kind::tensor) {
      inputs.push_back({static_cast<int>(inputs.size()) + 1, argument.tensor});
      for (const auto& pattern : setting_.patterns) {
        if (pattern.fits(argument.tensor)) inputs.back().pattern = pattern;
      }
      return fmt::format("${}$", inputs.size() - 1);
    }
    if (argument.kind == Argument::Kind::list) {
      const Strings items =
          mapped(argument.items, [&](const auto& item) { return expression(item); });
      return "[" + join(items, ", ") + "]";
    }
    if (argument.kind == Argument::Kind::none) return "None";
    if (argument.kind == Argument::Kind::boolean) return argument.integer != 0 ? "True" : "False";
    if (argument.kind == Argument::Kind::real && !std::isfinite(argument.real))
      return fmt::format("float(\"{}\")", argument.real);
    return json_line(to_json(argument));
  }

  const SnippetSetting& setting_;
};

}  // namespace

std::optional<std::string> write_snippet(const ProfiledOp& op, const SnippetSetting& setting) {
  constexpr std::size_t kMostInputs = 24;
  if (!is_identifier(op.op) || !op.call || (only_wraps(op.op) && op.op != "einsum") ||
      why_not_repeatable(op.op, *op.call))
    return std::nullopt;
  const auto inputs = tensors_in(op.call->arguments);
  if (inputs.size() > kMostInputs || (op.is_backward && !any_of(inputs, needs_gradient)))
    return std::nullopt;
  return write_call_as_snippet(op, setting);
}

std::string write_call_as_snippet(const ProfiledOp& op, const SnippetSetting& setting) {
  // An input that needs a gradient cannot be changed in place.
  const bool is_in_place = ends_with(op.op, "_") && !ends_with(op.op, "__");
  OpCall recorded = op.call.value();
  choose_fillings(op.op, recorded.arguments);
  if (is_in_place && !op.is_backward)
    for_each_tensor(recorded.arguments, [](TensorForm& tensor) { tensor.requires_grad = false; });
  CallWriter writer(setting);
  const std::string name = op.op.substr(0, op.op.size() - (is_in_place && op.is_backward ? 1 : 0));
  RecordedCall call{"torch.ops.aten." + name, writer.call(name, recorded)};
  call.inputs = writer.inputs;
  call.outputs = {0};
  Fragment fragment{{call}, op.is_backward ? Fragment::Pass::backward : Fragment::Pass::forward};
  fragment.settings = setting.settings;
  return python_program(fragment, setting.program);
}

}  // namespace perfrepro
