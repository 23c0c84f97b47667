#pragma once

#include <vector>

#include "model/settings.hpp"
#include "ops/profile/profile.hpp"

namespace perfrepro {

/// The cures that bear on a tenth or more of the profile, or on one of these functions, and that
/// are not already in force.
std::vector<Setting> settings_worth_trying(const Profile& profile, const StringMap& in_force,
                                           const std::vector<ExplainedFunction>& functions = {});

/// What a user gives up with this setting, beyond any change in values. Mostly empty.
std::string risk_of(const Setting& setting);

/// What a cure does to the numerical result, from the same cases without it and with it.
std::string effect_on_result(const std::vector<ComparedCase>& cases);

}  // namespace perfrepro
