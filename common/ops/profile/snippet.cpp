#include "ops/profile/snippet.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "model/settings.hpp"
#include "ops/replay/filling.hpp"
#include "ops/replay/guard.hpp"
#include "ops/replay/op_knowledge.hpp"
#include "ops/trace/dtypes.hpp"

namespace perfrepro {
namespace {

constexpr const char* kSnippet = R"({remarks}import time

import torch


def bench_op(device):
{body}


if __name__ == "__main__":
{threads}    call = bench_op("{device}")
    times = []
    while len(times) < 6 or sum(times) < 0.5:
        start = time.perf_counter()
        call()
{synchronize}        times.append(time.perf_counter() - start)
    print("torch %s: %.4g ms" % (torch.__version__, 1e3 * sorted(times)[len(times) // 2]))
{result})";

std::string tuple_of(const Sizes& sizes) {
  Strings items;
  for (const auto size : sizes) items.push_back(std::to_string(size));
  return "(" + join(items, ", ") + (sizes.size() == 1 ? ",)" : ")");
}

std::string tensor_code(const TensorForm& tensor, const SnippetSetting& setting) {
  const bool on_gpu = setting.device != "cpu";
  const Filling& filling = tensor.filling;
  const std::string shape =
      tuple_of(tensor.strides.empty() ? tensor.shape : Sizes{storage_size(tensor)});
  std::string code;
  switch (filling.kind) {
    case Filling::Kind::normal:
      code = "torch.randn(" + shape + ")" +
             (filling.high == 1 ? "" : fmt::format(".mul({:g})", filling.high));
      break;
    case Filling::Kind::uniform:
      code = fmt::format("torch.empty({}).uniform_({:g}, {:g})", shape, filling.low, filling.high);
      break;
    case Filling::Kind::integers:
      code = fmt::format("torch.randint({:.0f}, {:.0f}, {})", filling.low, filling.high, shape);
      break;
    case Filling::Kind::offsets:
      code = fmt::format("torch.linspace(0, {:.0f}, {}).view({})", filling.high,
                         storage_size(tensor), shape);
      if (filling.is_given) code += ".floor()";
      break;
    case Filling::Kind::diagonal:
      code = fmt::format("(torch.randn({}) + {:g} * torch.eye({}, {}))", shape, filling.high,
                         tensor.shape.at(tensor.shape.size() - 2), tensor.shape.back());
  }
  for (const auto& pattern : setting.patterns) {
    if (pattern.fits(tensor) && filling.kind == Filling::Kind::integers)
      code = pattern.code(shape, filling.high);
  }
  code += fmt::format(".to({}, torch.{})", on_gpu && tensor.on_host ? "\"cpu\"" : "device",
                      tensor.dtype);
  if (!tensor.strides.empty())
    code += fmt::format(".as_strided({}, {})", tuple_of(tensor.shape), tuple_of(tensor.strides));
  return code + (tensor.requires_grad ? ".requires_grad_()" : "");
}

class CallWriter {
 public:
  explicit CallWriter(const SnippetSetting& setting) : setting_(setting) {}

  Strings lines;
  Strings needing_gradients;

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
      std::string name = fmt::format("x{}", ++tensors_);
      lines.push_back(name + " = " + tensor_code(argument.tensor, setting_));
      if (argument.tensor.requires_grad) needing_gradients.push_back(name);
      return name;
    }
    if (argument.kind == Argument::Kind::list) {
      Strings items;
      for (const auto& item : argument.items) items.push_back(expression(item));
      return "[" + join(items, ", ") + "]";
    }
    if (argument.kind == Argument::Kind::none) return "None";
    if (argument.kind == Argument::Kind::boolean) return argument.integer != 0 ? "True" : "False";
    if (argument.kind == Argument::Kind::real && !std::isfinite(argument.real))
      return fmt::format("float(\"{}\")", argument.real);
    return json_line(to_json(argument));
  }

  const SnippetSetting& setting_;
  int tensors_ = 0;
};

}  // namespace

std::optional<std::string> write_snippet(const ProfiledOp& op, const SnippetSetting& setting) {
  constexpr std::size_t kMostInputs = 24;
  if (!is_identifier(op.op) || !op.call || (only_wraps(op.op) && op.op != "einsum") ||
      why_not_repeatable(op.op, *op.call))
    return std::nullopt;
  std::size_t inputs = 0;
  bool has_gradient = false;
  for_each_tensor(op.call->arguments, [&](const TensorForm& tensor) {
    ++inputs;
    has_gradient = has_gradient || tensor.requires_grad;
  });
  if (inputs > kMostInputs || (op.is_backward && !has_gradient)) return std::nullopt;
  return write_call_as_snippet(op, setting);
}

std::string write_call_as_snippet(const ProfiledOp& op, const SnippetSetting& setting) {
  const bool on_gpu = setting.device != "cpu";
  // An input that needs a gradient cannot be changed in place.
  const bool is_in_place = ends_with(op.op, "_") && !ends_with(op.op, "__");
  OpCall recorded = op.call.value();
  choose_fillings(op.op, recorded.arguments);
  if (is_in_place && !op.is_backward)
    for_each_tensor(recorded.arguments, [](TensorForm& tensor) { tensor.requires_grad = false; });
  CallWriter writer(setting);
  for (const auto& own : setting.settings) {
    if (own.first != "dtype" && own.first != "channels_last" &&
        (!is_python_setting(own.first) || !usual_value(own.first).empty()))
      writer.lines.push_back(python_for(own));
  }
  const std::string call = writer.call(
      op.op.substr(0, op.op.size() - (is_in_place && op.is_backward ? 1 : 0)), recorded);
  if (op.is_backward) {
    const char* backward =
        "return lambda: torch.autograd.grad(output, inputs, upstream, retain_graph=True, "
        "allow_unused=True)";
    writer.lines.insert(
        writer.lines.end(),
        {"output = " + call, "output = output if torch.is_tensor(output) else output[0]",
         "upstream = torch.randn_like(output)",
         "inputs = [" + join(writer.needing_gradients, ", ") + "]", backward});
  } else {
    writer.lines.push_back("return lambda: " + call);
  }
  std::string remarks;
  for (const auto& remark : setting.remarks)
    remarks += "# " + first_line(replace_all(printable(remark), "\r", " ")) + '\n';
  return fmt::format(
      kSnippet, fmt::arg("remarks", remarks),
      fmt::arg("body", "    " + join(writer.lines, "\n    ")),
      fmt::arg("threads",
               on_gpu ? "" : fmt::format("    torch.set_num_threads({})\n", setting.threads)),
      fmt::arg("device", setting.device),
      fmt::arg("result", setting.prints_result ? "    torch.manual_seed(0)\n    print(bench_op(\"" +
                                                     setting.device + "\")())\n"
                                               : ""),
      fmt::arg("synchronize", on_gpu ? "        torch.cuda.synchronize()\n" : ""));
}

}  // namespace perfrepro
