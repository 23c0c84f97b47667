#include "matrix/install/release_choice.hpp"

#include <fmt/format.h>

#include "matrix/install/gpu_fit.hpp"
#include "matrix/install/installers.hpp"
#include "matrix/install/package_cache.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

using Suits = std::function<bool(const Package&)>;

/// A release does not stand for its nightlies or candidates.
bool is_version_of(const Version& wanted, const Package& package) {
  return wanted.covers(Version(package.version)) &&
         is_nightly_or_candidate(package.version) == is_nightly_or_candidate(wanted.text());
}

class ReleaseSearch {
 public:
  ReleaseSearch(const StackSpec& spec, const TorchIndexes& indexes)
      : indexes_(indexes), wanted_(spec.value("torch")), source_(spec.source()) {}

  /// `cudas` are the variants to ask an index for.
  std::optional<Package> find(const Strings& cudas, const Suits& suits) {
    // "2.3" means the newest 2.3.x, which only an index can tell.
    const bool is_exact = wanted_.first_parts(2).text() != wanted_.text();
    auto installed = best_of(indexes_.installed, suits);
    if (installed && is_exact) return installed;
    for (const auto source : source_ ? std::vector{*source_} : indexes_.sources) {
      for (const auto& cuda : cudas) {
        try {
          Packages offered = indexes_.offered(source, cuda);
          check_until_one_suits(offered, suits);
          seen_ += offered;
          if (auto found = best_of(offered, suits)) return found;
        } catch (const CannotMeasure& error) {
          failure_ = error.what();
        }
      }
    }
    return installed;
  }

  [[noreturn]] void explain_absence(const std::string& cuda) const {
    if (!source_ && indexes_.sources.empty()) {
      throw CannotMeasure("installing a stack needs micromamba, pip or uv, and none is here");
    }
    Strings builds;
    for (const auto& package : seen_) {
      if (!is_version_of(wanted_, package)) continue;
      add_once(builds,
               fmt::format("cuda={},source={}", package.cuda.empty() ? kNoCuda : package.cuda,
                           name_of(package.source)));
    }
    const bool is_release = newest_covered(wanted_, indexes_.known.torch).has_value();
    if (builds.empty() && !failure_.empty() && (is_release || seen_.empty())) {
      throw CannotMeasure(failure_);
    }
    if (builds.empty() && (!is_release || cuda.empty())) {
      throw BadInput(
          fmt::format("there is no torch {}{}; the nearest are {}{}", wanted_.text(),
                      source_ ? " from " + name_of(*source_) : "",
                      join(neighbouring_versions(wanted_, versions_of(seen_)), ", "),
                      is_nightly_or_candidate(wanted_.text())
                          ? "; set PERFREPRO_PIP_INDEX to the index or folder that has its wheel"
                          : ""));
    }
    Strings cudas = indexes_.known.cuda;
    for (const auto& package : seen_) {
      if (!package.cuda.empty()) cudas.push_back(package.cuda);
    }
    if (!cuda.empty() && !newest_covered(Version(cuda), cudas)) {
      throw BadInput(
          fmt::format("there is no CUDA {}; the nearest are {}, and torch {} comes with: {}", cuda,
                      join(neighbouring_versions(Version(cuda), cudas), ", "), wanted_.text(),
                      join(builds, "; ")));
    }
    throw CannotRunHere(fmt::format(
        "no index in reach has torch {} for {}{}; PERFREPRO_PIP_INDEX can name one that has",
        wanted_.text(), cuda.empty() ? "the CPU" : "CUDA " + cuda,
        builds.empty() ? "" : " (only " + join(builds, "; ") + ")"));
  }

 private:
  void check_until_one_suits(Packages& offered, const Suits& suits) const {
    sort_descending(offered, [](const Package& package) { return Version(package.version); });
    for (auto& package : offered) {
      if (!is_version_of(wanted_, package)) continue;
      package = indexes_.checked(package);
      if (suits(package)) return;
    }
  }

  [[nodiscard]] std::optional<Package> best_of(const Packages& packages, const Suits& suits) const {
    const auto rank = [](const Package& package) {
      return std::pair(Version(package.version), Version(package.cuda));
    };
    const Packages fitting = filtered(packages, [&](const Package& package) {
      return package.product == "torch" && is_version_of(wanted_, package) &&
             (!source_ || package.source == source_) && suits(package);
    });
    return fitting.empty() ? std::nullopt : std::optional(*max_by(fitting, rank));
  }

  const TorchIndexes& indexes_;
  Version wanted_;
  std::optional<PackageSource> source_;
  Packages seen_;
  std::string failure_;
};

}  // namespace

bool is_package_of(const StackSpec& spec, const Package& package) {
  const bool is_release = spec.origin == StackSpec::Origin::release;
  if (package.product != (is_release ? "torch" : "cudnn") || spec.value(package.product).empty())
    return false;
  if (spec.value("python") != (package.has_named_python ? package.python : "")) return false;
  const std::string cuda = spec.value("cuda");
  const bool has_its_cuda = cuda == kNoCuda
                                ? package.cuda.empty() || package.source == PackageSource::pip
                                : cuda.empty() || Version(cuda).covers(Version(package.cuda));
  return is_version_of(Version(spec.value(package.product)), package) &&
         (has_its_cuda || !is_release) && spec.source().value_or(package.source) == package.source;
}

TorchIndexes real_indexes(const KnownReleases& known, const std::string& python) {
  TorchIndexes indexes{{}, {}, nullptr, known, with_own_cuda};
  indexes.installed = filtered(installed_packages(), [&](const Package& package) {
    return (package.has_named_python ? package.python : "") == python;
  });
  for (const auto source : {PackageSource::conda, PackageSource::pip}) {
    if (has_installer(source)) indexes.sources.emplace_back(source);
  }
  indexes.offered = [known, python](PackageSource source, const std::string& cuda) {
    return offered_torch(source, cuda, known, python);
  };
  return indexes;
}

Package choose_release(const StackSpec& spec, const std::optional<Gpu>& gpu,
                       const TorchIndexes& indexes) {
  ReleaseSearch search(spec, indexes);
  const std::string cuda = spec.value("cuda");
  if (!cuda.empty() && cuda != kNoCuda) {
    const auto has_cuda = [&](const Package& package) {
      return Version(cuda).covers(Version(package.cuda));
    };
    auto found = search.find({cuda}, [&](const Package& package) {
      return has_cuda(package) && (!gpu || !why_package_cannot_run(package, gpu));
    });
    // One that does not fit is still the answer: the caller says why, or was told to go ahead.
    if (!found && gpu) found = search.find({cuda}, has_cuda);
    if (found) return *found;
    search.explain_absence(cuda);
  }
  if (cuda.empty() && (gpu || spec.wants_gpu())) {
    const auto found = search.find(
        {indexes.known.wheel_cuda(Version(spec.value("torch")))}, [&](const Package& package) {
          return !package.cuda.empty() && (!gpu || !why_package_cannot_run(package, gpu));
        });
    if (found) return *found;
  }
  // PyPI has only CUDA wheels for Linux, and they run on a CPU too.
  const auto found = search.find({""}, [](const Package& package) {
    return package.cuda.empty() || package.source == PackageSource::pip;
  });
  if (found) return *found;
  search.explain_absence("");
}

}  // namespace perfrepro
