#include "ops/reduce/cpp_program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/settings.hpp"
#include "ops/reduce/python_program.hpp"

namespace perfrepro {
namespace {

std::string braced(const Sizes& sizes) { return fmt::format("{{{}}}", fmt::join(sizes, ", ")); }

bool holds_floats(const TensorForm& tensor) { return includes(tensor.dtype, "float"); }

/// Floats have the case's dtype, so that it can be checked in float64.
std::optional<std::string> cpp_tensor(const CallInput& input, bool on_gpu) {
  static const StringMap conversions = {{"int64", ""},
                                        {"int32", ".to(at::kInt)"},
                                        {"uint8", ".to(at::kByte)"},
                                        {"bool", ".to(at::kBool)"}};
  const TensorForm& tensor = input.tensor.value();
  const Filling& filling = tensor.filling;
  const std::string shape =
      braced(tensor.strides.empty() ? tensor.shape : Sizes{storage_size(tensor)});
  std::string code;
  if (holds_floats(tensor)) {
    code = filling.kind == Filling::Kind::uniform
               ? fmt::format("test.rand({}, {:g}, {:g})", shape, filling.low, filling.high)
               : fmt::format("test.randn({}, {:g})", shape, filling.high);
  } else if (conversions.count(tensor.dtype) > 0) {
    const double bound = std::min(filling.high, input.pattern ? input.pattern->distinct : HUGE_VAL);
    code = fmt::format("test.randint({:.0f}, {}){}", bound, shape, conversions.at(tensor.dtype));
  } else {
    return std::nullopt;
  }
  if (on_gpu && tensor.on_host) code += ".cpu()";
  if (!tensor.strides.empty())
    code += fmt::format(".as_strided({}, {})", braced(tensor.shape), braced(tensor.strides));
  return code + (tensor.requires_grad ? ".requires_grad_()" : "");
}

class CaseWriter {
 public:
  explicit CaseWriter(const Fragment& fragment) : fragment_(fragment) {}

  std::optional<std::string> text(bool on_gpu) {
    if (!add_settings() || !add_inputs(on_gpu)) return std::nullopt;
    for (const auto& call : fragment_.calls) {
      if (call.cpp.size() != call.outputs.size()) return std::nullopt;
      for (std::size_t index = 0; index < call.cpp.size(); ++index) {
        if (call.outputs[index] != 0) add_output(call, index);
      }
    }
    const auto results = mapped(fragment_.results(), [&](int result) { return names_.at(result); });
    if (fragment_.pass == Fragment::Pass::forward) {
      body_.push_back("return perfrepro::Tensors{" + join(results, ", ") + "};");
    } else if (results.size() == 1) {
      body_.push_back(fmt::format("return perfrepro::gradients({0}, {{{1}}}, at::ones_like({0}));",
                                  results[0], join(needing_gradients_, ", ")));
    } else {
      return std::nullopt;
    }
    return fmt::format(
        "#include <perfrepro/repro.hpp>\n\nPERFREPRO_CASE(op, test) {{\n  {}\n"
        "  test.measure([&] {{\n    {}\n  }});\n}}\n",
        join(setup_, "\n  "), join(body_, "\n    "));
  }

 private:
  bool add_settings() {
    std::set<std::string> dtypes;
    for (const auto& input : fragment_.inputs()) {
      if (holds_floats(input.tensor.value())) dtypes.insert(input.tensor.value().dtype);
    }
    StringMap settings = fragment_.settings;
    if (dtypes.size() == 1 && *dtypes.begin() != "float32") settings["dtype"] = *dtypes.begin();
    for (const auto& [key, value] : settings) {
      if (is_python_setting(key)) return false;
      setup_.push_back(fmt::format("test.prefer({}, {});", json_text(key), json_text(value)));
    }
    return dtypes.size() < 2;
  }

  bool add_inputs(bool on_gpu) {
    if (fragment_.longest > 0) {
      setup_.emplace_back("std::int64_t calls = 0;");
      body_.push_back(fmt::format("const auto n = {} + calls++ * {} % {};", fragment_.shortest,
                                  kLengthStep, fragment_.longest - fragment_.shortest + 1));
    }
    for (const auto& input : fragment_.inputs()) {
      const auto code = cpp_tensor(input, on_gpu);
      if (!code) return false;
      const std::string name = fmt::format("x{}", names_.size() + 1);
      setup_.push_back(fmt::format("const auto {} = {};", name, *code));
      std::string& used = names_[input.value] = name;
      for (const int axis : input.varying_axes) used += fmt::format(".narrow({}, 0, n)", axis);
      if (used != name) used += ".contiguous()";
      if (input.tensor.value().requires_grad) needing_gradients_.push_back(name);
    }
    return true;
  }

  void add_output(const RecordedCall& call, std::size_t index) {
    std::map<int, std::string> names = names_;
    const int first = call.inputs.empty() ? 0 : call.inputs[0].value;
    if (call.mutates && starts_with(names.at(first), "x")) names.at(first) += ".clone()";
    const std::string name = names_[call.outputs[index]] = fmt::format("y{}", ++outputs_);
    // The outputs of one op are each written as a part of its result, which is made only once.
    std::string code = with_names(call.cpp[index], call, names);
    const std::string part = fmt::format("std::get<{}>(", index);
    if (call.unpacks && starts_with(code, part)) {
      const std::string whole = code.substr(part.size(), code.size() - part.size() - 1);
      const auto [made, is_new] = tuples_.try_emplace(whole, fmt::format("all{}", outputs_));
      if (is_new) body_.push_back(fmt::format("const auto {} = {};", made->second, whole));
      code = part + made->second + ")";
    }
    body_.push_back(fmt::format("auto {} = {};", name, code));
  }

  const Fragment& fragment_;
  std::map<int, std::string> names_;
  StringMap tuples_;
  int outputs_ = 0;
  Strings setup_;
  Strings body_;
  Strings needing_gradients_;
};

}  // namespace

std::optional<std::string> cpp_program(const Fragment& fragment, bool on_gpu) {
  if (!fragment.compile.empty()) return std::nullopt;
  return CaseWriter(fragment).text(on_gpu);
}

}  // namespace perfrepro
