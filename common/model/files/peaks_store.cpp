#include "model/files/peaks_store.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <nlohmann/json.hpp>

#include "machine/host.hpp"
#include "model/files/result_json.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

constexpr int kPeaksFormat = 1;

/// A job that gets fewer cores or another slice of a GPU is on another machine.
fs::path peaks_file(const Environment& loaded) {
  utsname system{};
  uname(&system);
  const std::string share = loaded.on_gpu() ? environment_variable("CUDA_VISIBLE_DEVICES")
                                            : std::to_string(usable_cores());
  return cache_folder() / "peaks" /
         fmt::format("{}-{}.json", slugify(loaded.fact(Fact::hardware)),
                     short_hash(join({system.nodename, loaded.fact(Fact::cpu), share}, "\n")));
}

}  // namespace

std::optional<Peaks> kept_peaks(const Environment& loaded) {
  try {
    const JsonNode file = JsonNode::load(peaks_file(loaded));
    file.require_format(kPeaksFormat);
    return read_as<Peaks>(file.at("peaks"));
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

void keep_peaks(const Environment& loaded, const Peaks& peaks) {
  write_json_file(peaks_file(loaded), {{"format", kPeaksFormat}, {"peaks", to_json(peaks)}});
}

}  // namespace perfrepro
