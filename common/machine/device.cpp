#include "machine/device.hpp"

#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/version.hpp"

namespace perfrepro {

Device Device::parse(const std::string& text) {
  if (text == "cpu") return {};
  if (text == "cuda") return {0};
  if (starts_with(text, "cuda:")) {
    const std::string index = text.substr(text.find(':') + 1);
    if (Version::is_plain(index) && !includes(index, ".")) return {Version(index).part(0)};
  }
  throw BadInput(unknown_name("device", text, {"cuda", "cuda:N", "cpu"}));
}

}  // namespace perfrepro
