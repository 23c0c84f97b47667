#include "matrix/axes/release_axis.hpp"

#include <fmt/format.h>

#include "matrix/install/cudnn.hpp"
#include "support/errors.hpp"
#include "support/progress.hpp"

namespace perfrepro {
namespace {

void require_same_settings(const StackSpec& good, const StackSpec& bad) {
  StringMap keys = good.keys;
  keys.insert(bad.keys.begin(), bad.keys.end());
  for (const auto& [key, unused] : keys) {
    if (is_version_key(key) || key == "source" || good.value(key) == bad.value(key)) continue;
    throw BadInput(
        fmt::format("GOOD and BAD differ in {}; bisect varies one release and nothing else", key));
  }
}

Strings releases_from_to(const std::string& good, const std::string& bad, const Strings& all,
                         const std::string& key) {
  if (!(Version(good) < Version(bad))) {
    throw BadInput(fmt::format("GOOD ({0} {1}) must be older than BAD ({0} {2})", key, good, bad));
  }
  Strings releases = {good};
  for (const auto& release : sorted_versions(all)) {
    if (Version(good) < Version(release) && Version(release) < Version(bad))
      releases.push_back(release);
  }
  releases.push_back(bad);
  return releases;
}

ReleaseAxis torch_axis(const StackPlan& good, const StackPlan& bad, const StackResolver& resolver) {
  const TorchShelves shelves = real_shelves(resolver.known());
  // One source throughout: builds from two differ in their BLAS and OpenMP as well. An environment
  // on disk is most likely a wheel.
  PackageSource source = PackageSource::pip;
  for (const auto* end : {&good, &bad}) {
    if (end->release) source = end->release->source;
  }
  ReleaseAxis axis{"torch", {}, {}, name_of(source), {"", bad.spec.keys}};
  axis.pattern.keys["source"] = name_of(source);
  for (const char* key : {"cuda", "cudnn"}) {
    if (good.spec.value(key) != bad.spec.value(key)) axis.pattern.keys.erase(key);
  }
  Strings all = resolver.known().torch;
  releases_from_to(good.torch_version(), bad.torch_version(), all, axis.key);  // before any search
  const std::string cuda = Version(lookup(axis.pattern.keys, "cuda")).text();
  Packages packages = shelves.installed;
  try {
    for (const auto& package : shelves.offered(source, cuda)) packages.push_back(package);
  } catch (const CannotMeasure& error) {
    progress("only installed releases can be tried: " + first_line(error.what()));
  }
  for (const auto& package : packages) {
    if (package.product != "torch" || package.source != source) continue;
    add_once(axis.installable, package.version);
    all.push_back(package.version);
  }
  axis.releases = releases_from_to(good.torch_version(), bad.torch_version(), all, axis.key);
  return axis;
}

ReleaseAxis cudnn_axis(const StackPlan& good, const StackPlan& bad, const StackResolver& resolver) {
  if (!bad.device.is_gpu()) throw CannotRunHere("a search over cuDNN releases needs a GPU");
  ReleaseAxis axis{"cudnn", {}, {}, "this machine or an index", split_stack(bad.spec.text)};
  const int cuda_major = Version(bad.cuda_version()).part(0);
  for (const auto& copy : cudnn_copies_on_machine()) {
    if (copy.cuda_major == cuda_major) add_once(axis.installable, copy.version);
  }
  try {
    for (const auto& package : installable_cudnn(cuda_major))
      add_once(axis.installable, package.version);
  } catch (const CannotMeasure& error) {
    progress("only copies of cuDNN on this machine can be tried: " + first_line(error.what()));
  }
  Strings all = axis.installable;
  for (const auto& series : resolver.known().cudnn) {
    if (!newest_covered(Version(series), all)) all.push_back(series + ".0");
  }
  const auto version_of = [&](const StackPlan& end) {
    const Stack stack = resolver.provide(end);
    const auto copy =
        stack.preloaded_cudnn ? inspect_cudnn(*stack.preloaded_cudnn) : own_cudnn(stack.libtorch);
    if (!copy)
      throw BadInput(
          fmt::format("{} has its cuDNN built in, so no other can be tried", end.spec.text));
    return copy->version;
  };
  axis.releases = releases_from_to(version_of(good), version_of(bad), all, axis.key);
  return axis;
}

}  // namespace

std::string ReleaseAxis::stack_for(const std::string& release) const {
  StackParts parts = pattern;
  parts.keys[key] = release;
  return join_stack(parts);
}

ReleaseAxis axis_between(const StackPlan& good, const StackPlan& bad,
                         const StackResolver& resolver) {
  require_same_settings(good.spec, bad.spec);
  if (good.torch_version() != bad.torch_version()) return torch_axis(good, bad, resolver);
  if (good.spec.value("cudnn") != bad.spec.value("cudnn")) return cudnn_axis(good, bad, resolver);
  throw BadInput(
      fmt::format("GOOD and BAD are both torch {} with one cuDNN, so there is nothing between them",
                  good.torch_version()));
}

}  // namespace perfrepro
