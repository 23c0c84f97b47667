#include "ops/profile/op_names.hpp"

#include <cctype>

#include "support/text.hpp"

namespace perfrepro {

std::string plain_backward_name(const std::string& function) {
  std::string name = function;
  if (const auto node = name.find("CppNode<"); node != std::string::npos && ends_with(name, ">"))
    name = name.substr(name.find('<', node) + 1, name.size() - name.find('<', node) - 2);
  if (const auto scope = name.rfind("::", name.find('<')); scope != std::string::npos)
    name.erase(0, scope + 2);
  if (const auto end = name.rfind("Backward"); end != std::string::npos && end > 0) name.erase(end);
  for (const std::string library : {"Cudnn", "Mkldnn", "Native", "Thnn"}) {
    if (starts_with(name, library) && name != library) name.erase(0, library.size());
  }
  return name;
}

std::string lasting_op_name(const std::string& name) {
  static const StringMap later_names = {
      {"aten::nll_loss", "aten::nll_loss_nd"},
      {"aten::nll_loss2d", "aten::nll_loss_nd"},
      {"aten::true_divide", "aten::div"},
      {"aten::constant_pad_nd", "aten::pad"},
      {"aten::max_pool2d_with_indices", "aten::max_pool2d"},
      {"aten::max_pool3d_with_indices", "aten::max_pool3d"},
      {"aten::_scaled_dot_product_attention", "aten::scaled_dot_product_attention"},
      {"aten::frobenius_norm", "aten::linalg_vector_norm"},
      {"aten::norm", "aten::linalg_vector_norm"},
      {"aten::inverse", "aten::linalg_inv"}};
  const std::size_t space = std::min(name.find(' '), name.size());
  const std::string later = lookup(later_names, name.substr(0, space));
  return later.empty() ? name : later + name.substr(space);
}

std::string lasting_kernel_name(const std::string& name) {
  constexpr std::string_view kFused = "_fused_";
  if ((!starts_with(name, "cpp_") && !starts_with(name, "triton_")) || !includes(name, kFused))
    return name;
  // Before PyTorch 2.2 the number is followed by a code for the arguments, as in _0d1d2de.
  std::string ops = name.substr(name.find(kFused) + kFused.size() - 1);
  for (auto last = ops.rfind('_');
       last != std::string::npos && std::isdigit(static_cast<unsigned char>(ops[last + 1])) != 0;
       last = ops.rfind('_'))
    ops.erase(last);
  return trim("fused " + ops.erase(0, 1));
}

std::string short_kernel_name(const std::string& name) {
  constexpr std::size_t kLongest = 130;
  std::string shown =
      replace_all(name.substr(starts_with(name, "void ") ? 5 : 0), "(anonymous namespace)::", "");
  int depth = 0;
  for (std::size_t at = 0; at < shown.size() && !starts_with(shown, "Mem"); ++at) {
    depth += shown[at] == '<' ? 1 : shown[at] == '>' ? -1 : 0;
    if (shown[at] == '(' && depth == 0 && at > 0) shown.resize(at);
  }
  return shown.size() > kLongest ? shown.substr(0, kLongest - 3) + "..." : shown;
}

std::string bare_kernel_name(const std::string& name) {
  const std::string shown = short_kernel_name(name);
  return shown.substr(0, shown.find('<'));
}

}  // namespace perfrepro
