#include "ops/profile/kernel_name.hpp"

#include "support/text.hpp"

namespace perfrepro {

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
