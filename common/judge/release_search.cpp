#include "judge/release_search.hpp"

#include <cmath>

#include "support/version.hpp"

namespace perfrepro {

Boundary find_last_slowdown(const Strings& releases,
                            const std::function<Standing(const std::string&)>& probe) {
  std::map<std::size_t, Standing> standings;
  std::size_t good = 0;
  std::size_t slow = releases.size() - 1;
  const auto walk_back = [&](bool one_a_series) {
    for (std::size_t index = slow - 1; index > good; --index) {
      const bool series_is_slow =
          Version(releases[slow]).first_parts(2).covers(Version(releases[index]));
      if (standings.count(index) > 0 || (one_a_series && series_is_slow)) continue;
      const Standing standing = standings[index] = probe(releases[index]);
      if (standing == Standing::slow) slow = index;
      if (standing == Standing::good) good = index;
    }
  };
  walk_back(/*one_a_series=*/true);
  walk_back(/*one_a_series=*/false);

  Boundary boundary{releases[good], releases[slow], {}, {}};
  for (std::size_t index = good + 1; index + 1 < releases.size(); ++index) {
    const bool is_known_slow = standings.count(index) > 0 && standings[index] == Standing::slow;
    if (!is_known_slow)
      (index < slow ? boundary.untested : boundary.not_ruled_out).push_back(releases[index]);
  }
  return boundary;
}

Standing standing_from(const Interval& bad_over_release, double bad_over_good) {
  const bool may_be_good = bad_over_release.low > std::pow(bad_over_good, 1.0 / 3);
  const bool may_be_slow = bad_over_release.high < std::pow(bad_over_good, 2.0 / 3);
  if (may_be_good && may_be_slow) {
    return bad_over_release.estimate > std::sqrt(bad_over_good) ? Standing::good : Standing::slow;
  }
  return may_be_good ? Standing::good : may_be_slow ? Standing::slow : Standing::untested;
}

}  // namespace perfrepro
