#include "ops/reduce/python_program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/settings.hpp"

namespace perfrepro {
namespace {

constexpr const char* kMainOfProgram = R"(

if __name__ == "__main__":
{threads}    call = bench_op("{device}")
    times = []
    while len(times) < 6 or sum(times) < 0.5:
        start = time.perf_counter()
        call()
{synchronize}        times.append(time.perf_counter() - start)
    print(f"{package} {{{version}}}: {{1e3 * statistics.median(times):.4g}} ms")
{result})";

constexpr const char* kSkippingCases = R"(

def skipping(make):
    def bench(device):
        try:
            call = make(device)
            call()
        except Exception as error:
            raise unittest.SkipTest(repr(error))
        return call

    return bench
)";

std::string tuple_of(const Sizes& sizes) {
  return fmt::format("({}{})", fmt::join(sizes, ", "), sizes.size() == 1 ? "," : "");
}

std::string values_code(const CallInput& input, bool on_gpu) {
  const TensorForm& tensor = input.tensor.value();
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
  if (input.pattern && filling.kind == Filling::Kind::integers)
    code = input.pattern->code(shape, filling.high);
  return code + fmt::format(".to({}, torch.{})", on_gpu && tensor.on_host ? "\"cpu\"" : "device",
                            tensor.dtype);
}

void add_tensor(Strings& lines, const std::string& name, const CallInput& input, bool on_gpu) {
  const TensorForm& tensor = input.tensor.value();
  lines.push_back(name + " = " + values_code(input, on_gpu));
  if (!tensor.strides.empty()) {
    lines.push_back(fmt::format("{0} = {0}.as_strided({1}, {2})", name, tuple_of(tensor.shape),
                                tuple_of(tensor.strides)));
  }
  if (tensor.requires_grad) lines.push_back(name + ".requires_grad_()");
}

void add_indented(Strings& lines, const Strings& inner) {
  for (const auto& line : inner) lines.push_back(line.empty() ? line : "    " + line);
}

class FunctionWriter {
 public:
  FunctionWriter(const Fragment& fragment, bool on_gpu) : fragment_(fragment) {
    for (const auto& own : fragment.settings) {
      if (own.first != "dtype" && own.first != "channels_last" &&
          (!is_python_setting(own.first) || !usual_value(own.first).empty()))
        lines_.push_back(python_for(own));
    }
    for (const auto& input : fragment.inputs()) {
      const std::string name = names_[input.value] = fmt::format("x{}", names_.size() + 1);
      add_tensor(lines_, name, input, on_gpu);
      parameters_.push_back(name);
      std::string argument = name;
      for (const int axis : input.varying_axes) argument += fmt::format(".narrow({}, 0, n)", axis);
      arguments_.push_back(argument == name ? name : argument + ".contiguous()");
      if (input.tensor.value().requires_grad) needing_gradients_.push_back(name);
    }
  }

  std::string text(const std::string& name) {
    const RecordedCall& last = fragment_.calls.back();
    Strings timed;
    for (const auto& call : fragment_.calls) add_statements(call.is_setup ? lines_ : timed, call);
    if (fragment_.pass == Fragment::Pass::backward) {
      add_backward_alone(with_names(last.code, last, names_));
    } else if (timed.size() == 1 && !last.mutates && fragment_.pass == Fragment::Pass::forward &&
               (fragment_.context + fragment_.compile).empty() && fragment_.longest == 0) {
      lines_.push_back("return lambda: " + with_names(last.code, last, names_));
    } else {
      add_forward(timed);
      add_call();
    }
    Strings function = {fmt::format("def {}(device):", name)};
    add_indented(function, lines_);
    return join(function, "\n") + '\n';
  }

 private:
  void add_statements(Strings& lines, const RecordedCall& call) {
    const std::string code = with_names(call.code, call, names_);
    if (call.mutates) {
      const std::string name = names_[call.outputs.at(0)] = names_.at(call.inputs.at(0).value);
      // Or each call would go on from the values that the last has left.
      if (contains(parameters_, name) && copied_.insert(name).second)
        lines.push_back(fmt::format("{0} = {0}.clone()", name));
      lines.push_back(code);
      return;
    }
    Strings targets;
    for (const int output : call.outputs)
      targets.push_back(output == 0 ? "_" : names_[output] = fmt::format("y{}", ++outputs_));
    lines.push_back(fmt::format(fmt::runtime(call.unpacks ? "[{}] = {}" : "{} = {}"),
                                join(targets, ", "), code));
  }

  void add_backward_alone(const std::string& code) {
    const char* backward =
        "return lambda: torch.autograd.grad(output, inputs, upstream, **options)";
    lines_ += {"output = " + code,
               "output = output if torch.is_tensor(output) else output[0]",
               "upstream = torch.randn_like(output)",
               "inputs = [" + join(needing_gradients_, ", ") + "]",
               R"(options = {"retain_graph": True, "allow_unused": True})",
               backward};
  }

  void add_forward(const Strings& timed) {
    Strings body;
    if (fragment_.context.empty()) {
      body = timed;
    } else {
      body = {"with " + fragment_.context + ":"};
      add_indented(body, timed);
    }
    const auto results = mapped(fragment_.results(), [&](int result) { return names_.at(result); });
    body.push_back("return [" + join(results, ", ") + "]");
    if (fragment_.longest > 0) lines_.emplace_back("calls = itertools.count()");
    lines_.emplace_back();
    if (!fragment_.compile.empty()) lines_.push_back("@" + fragment_.compile);
    lines_.push_back("def forward(" + join(parameters_, ", ") + "):");
    add_indented(lines_, body);
    lines_.emplace_back();
  }

  void add_call() {
    Strings body;
    if (fragment_.longest > 0) {
      body.push_back(fmt::format("n = {} + next(calls) * {} % {}", fragment_.shortest, kLengthStep,
                                 fragment_.longest - fragment_.shortest + 1));
    }
    const std::string forward = "forward(" + join(arguments_, ", ") + ")";
    if (fragment_.pass == Fragment::Pass::forward) {
      body.push_back("return " + forward);
    } else {
      body += {"outputs = " + forward, "upstream = [torch.ones_like(y) for y in outputs]",
               // A library's objects hold parameters, which the program cannot name.
               fragment_.is_of_library()
                   ? "torch.autograd.backward(outputs, upstream)"
                   : fmt::format("return torch.autograd.grad(outputs, [{}], upstream, "
                                 "allow_unused=True)",
                                 join(needing_gradients_, ", "))};
    }
    lines_.emplace_back("def call():");
    add_indented(lines_, body);
    lines_ += {"", "return call"};
  }

  const Fragment& fragment_;
  std::map<int, std::string> names_;
  int outputs_ = 0;
  Strings lines_;
  Strings parameters_;
  Strings arguments_;
  Strings needing_gradients_;
  std::set<std::string> copied_;
};

std::string imports_of(const std::vector<Fragment>& fragments, std::set<std::string> standard) {
  std::set<std::string> others;
  for (const auto& fragment : fragments) {
    if (fragment.longest > 0) standard.insert("itertools");
    if (fragment.uses_torch()) others.insert("torch");
    for (const auto& call : fragment.calls) others.insert(call.imports.begin(), call.imports.end());
  }
  std::string text;
  for (const auto& modules : {standard, others}) {
    for (const auto& module : modules) text += "import " + module + '\n';
    text += '\n';
  }
  return text + '\n';
}

}  // namespace

std::string python_program(const Fragment& fragment, const ProgramSetting& setting) {
  const bool on_gpu = setting.device != "cpu";
  const bool uses_torch = fragment.uses_torch();
  const std::string package = split(fragment.calls.back().function, '.').at(0);
  std::string remarks;
  for (const auto& remark : setting.remarks)
    remarks += "# " + first_line(replace_all(printable(remark), "\r", " ")) + '\n';
  return remarks + imports_of({fragment}, {"statistics", "time"}) +
         FunctionWriter(fragment, on_gpu).text("bench_op") +
         fmt::format(kMainOfProgram,
                     fmt::arg("threads", on_gpu || !uses_torch ? ""
                                                               : "    torch.set_num_threads(" +
                                                                     setting.threads + ")\n"),
                     fmt::arg("device", setting.device), fmt::arg("package", package),
                     fmt::arg("version", fragment.is_of_library()
                                             ? "getattr(" + package + ", '__version__', '')"
                                             : "torch.__version__"),
                     fmt::arg("result", setting.prints_result
                                            ? "    torch.manual_seed(0)\n    print(bench_op(\"" +
                                                  setting.device + "\")())\n"
                                            : ""),
                     fmt::arg("synchronize",
                              on_gpu && uses_torch ? "        torch.cuda.synchronize()\n" : ""));
}

std::string python_cases(const std::vector<Fragment>& fragments, const ProgramSetting& setting) {
  std::string text = imports_of(fragments, {"unittest"}) + kSkippingCases;
  for (std::size_t index = 0; index < fragments.size(); ++index) {
    text += "\n\n@skipping\n" + FunctionWriter(fragments[index], setting.device != "cpu")
                                    .text(fmt::format("bench_op{}", index));
  }
  return text;
}

}  // namespace perfrepro
