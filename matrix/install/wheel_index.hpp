#pragma once

#include "support/process.hpp"

/// What the indexes of wheels have. `python` is a release such as "3.11", and an empty `index`
/// means those of pip's configuration.
namespace perfrepro {

/// `uv pip compile`, which prints the pins.
Completed resolve_wheels(const Strings& requirements, const std::string& python, Strings options,
                         const std::string& index = "");

/// The versions that have a wheel for this Python, newest first and as the index spells them, such
/// as "2.3.0+cu118". If there are none, `failure` gets pip's complaint.
Strings wheel_versions(const std::string& name, const std::string& python, const std::string& index,
                       std::string& failure);

/// The version of the CUDA runtime that a wheel of torch requires; empty if it requires none.
/// Throws CannotMeasure.
std::string cuda_required_by(const std::string& version, const std::string& python,
                             const std::string& index);

/// For any Python, and without nightlies and candidates. Throws CannotMeasure.
Strings releases_of(const std::string& name, const std::string& python);

/// Without what they require; 0 if the index does not tell.
double bytes_of_wheels(const Strings& requirements, const std::string& python);

}  // namespace perfrepro
