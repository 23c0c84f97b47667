#pragma once

#include "machine/device.hpp"
#include "model/environment.hpp"
#include "perfrepro/detail/backend.hpp"

namespace perfrepro {

/// What this process has really loaded, and the machine that it runs on.
Environment loaded_environment(const detail::Backend& backend, Device device);
/// The same from what a backend would say of itself.
Environment loaded_environment(const StringMap& described, const StringMap& settings,
                               Device device);

}  // namespace perfrepro
