#pragma once

#include <string>

#include "support/text.hpp"

namespace perfrepro {

using Setting = std::pair<std::string, std::string>;

/// The keys of a stack that are applied inside the measuring process.
Strings setting_keys();

/// One of those, or `dynamo.NAME`, `inductor.NAME` or `default.MODULE.FUNCTION.ARGUMENT`.
bool is_setting_key(const std::string& key);

/// A C++ program has no such setting.
bool is_python_setting(const std::string& key);

/// What holds where a result does not give the setting; empty if there is no telling.
std::string usual_value(const std::string& key);

/// The usual spelling of a setting's value: "on" for "True". Throws BadInput for an unknown one.
std::string setting_value(const std::string& key, const std::string& value);

/// Whether the setting can change anything on this kind of device.
bool setting_applies(const std::string& key, bool on_gpu);

/// The line of Python that has the setting's effect.
std::string python_for(const Setting& setting);

/// Each key with its attribute, its first release, and what held before that.
std::map<std::string, Strings> settings_for_python();

}  // namespace perfrepro
