#pragma once

#include <optional>

#include "machine/peaks.hpp"
#include "model/environment.hpp"

/// The peaks of each machine that shares this cache, by its host name and hardware.
namespace perfrepro {

/// A file that cannot be read counts as none, since they are quickly measured again.
std::optional<Peaks> kept_peaks(const Environment& loaded);
/// Throws BadInput.
void keep_peaks(const Environment& loaded, const Peaks& peaks);

}  // namespace perfrepro
