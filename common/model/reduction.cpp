#include "model/reduction.hpp"

#include <nlohmann/json.hpp>

#include "model/files/result_json.hpp"

namespace perfrepro {
namespace {

Json repro_json(const ReducedRepro& repro) {
  Json json = {{"name", repro.name},
               {"title", repro.title},
               {"ratio", repro.ratio().estimate},
               {"low", repro.ratio().low},
               {"high", repro.ratio().high},
               {"share", repro.share},
               {"known_as", repro.known_as.empty() ? Json() : Json(repro.known_as)},
               {"explanation", to_json(repro.explanation)}};
  if (repro.bisection) json["bisection"] = to_json(*repro.bisection);
  if (repro.check) json["check"] = to_json(*repro.check);
  return json;
}

}  // namespace

const Finding* ReducedRepro::blamed() const {
  return bisection && !bisection->first_bad.empty() ? &bisection->findings.at(0) : nullptr;
}

double Reduction::share() const {
  double sum = 0;
  for (const auto& repro : repros) sum += repro.share;
  return sum;
}

std::optional<Comparison> Reduction::check_on(const Strings& pair) const {
  for (const auto& repro : repros) {
    if (repro.check && pair == Strings{repro.check->base.stack, repro.check->candidate.stack})
      return repro.check;
  }
  return std::nullopt;
}

Json to_json(const Reduction& reduction) {
  const ReducedRepro* first = reduction.is_offered ? &reduction.repros.at(0) : nullptr;
  Json json = to_json(first != nullptr ? first->bisection.value_or(Bisection{}) : Bisection{});
  json.update(result_header("reduce", reduction.provenance));
  json.update({{"summary", reduction.summary},
               {"notes", reduction.notes},
               {"case", reduction.case_name.empty() ? Json() : Json(reduction.case_name)},
               {"ratio", first != nullptr ? Json(first->ratio().estimate) : Json()},
               {"low", first != nullptr ? Json(first->ratio().low) : Json()},
               {"high", first != nullptr ? Json(first->ratio().high) : Json()},
               {"share", reduction.share()},
               {"files", reduction.files},
               {"repros", Json::array()},
               {"comparison", to_json(reduction.comparison)}});
  for (const auto& repro : reduction.repros) json["repros"].push_back(repro_json(repro));
  return json;
}

}  // namespace perfrepro
