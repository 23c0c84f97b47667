#pragma once

#include <optional>

#include "model/timeline.hpp"
#include "support/text.hpp"

namespace perfrepro {

/// The spans whose ends are the ends of a program's steps.
struct Marker {
  Span::Kind kind = Span::Kind::call;
  std::string place;

  [[nodiscard]] bool marks(const Span& span) const {
    return span.kind == kind && span.place == place;
  }
  /// As they stand in a line of a timeline.
  [[nodiscard]] Strings fields() const { return {name_of(kind), place}; }
};

/// Replays, if they have taken over; or else the optimizer that closes a round of all optimizers;
/// or else backward passes; or else the call that takes longest. `wanted` is the value of
/// `--steps`. The `preferred` marker is the other side's, and is taken if it is repeated here too.
/// Nothing if no span is repeated.
std::optional<Marker> find_marker(const Timeline& timeline, const std::string& wanted,
                                  const std::optional<Marker>& preferred = {});

/// "a step is from one SGD.step() to the next".
std::string describe(const Marker& marker, const Timeline& timeline);

bool has_idle_optimizer(const Timeline& timeline);

}  // namespace perfrepro
