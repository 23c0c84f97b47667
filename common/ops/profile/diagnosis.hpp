#pragma once

#include "ops/profile/profile.hpp"

/// Each diagnosis is its name, a colon, and the figures that support it.
namespace perfrepro {

Strings diagnose(const ProfiledOp& op, bool on_gpu);

/// Of a case as a whole.
Strings diagnose(const Measurement& measurement, const Profile& profile);

}  // namespace perfrepro
