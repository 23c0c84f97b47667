#include "model/files/result_json.hpp"

namespace perfrepro {

void fields(Fields& io, BisectPoint& point) {
  io.required("version", point.version);
  io.required("standing", point.standing);
  io.optional("reason", point.reason);
  io.optional("loaded", point.loaded);
  io.optional("axis", point.axis);
  io.optional("stack", point.stack);
  io.optional("against", point.against);
  io.optional("figure", point.figure);
  io.flatten("ratio", point.ratio);
}

void fields(Fields& io, Finding& finding) {
  io.required("axis", finding.axis);
  io.always("last_good", finding.last_good);
  io.always("first_bad", finding.first_bad);
  io.derived("blamed", finding.is_blamed());
  io.always("not_told_apart", finding.not_told_apart);
  io.always("refuted", finding.is_refuted);
  io.always("untested", finding.untested);
  io.always("not_ruled_out", finding.not_ruled_out);
  io.always("commits", finding.commits);
  io.always("subject", finding.subject);
  io.always("locked_by", finding.locked_by);
  io.always("moved_along", finding.moved_along);
  io.required("pair", finding.pair);
}

void fields(Fields& io, Pin& pin) {
  io.required("keys", pin.keys);
  io.always("stack", pin.stack);
  io.optional("check", pin.check);
  io.optional("reason", pin.reason);
}

/// A reduction has these too.
void search_fields(Fields& io, Bisection& bisection) {
  io.always("axis", bisection.axis);
  io.nullable("last_good", bisection.last_good);
  io.nullable("first_bad", bisection.first_bad);
  io.always("untested", bisection.untested);
  io.always("not_ruled_out", bisection.not_ruled_out);
  io.always("comparisons", bisection.comparisons);
  io.always("joint", bisection.is_joint);
  io.always("points", bisection.points);
  io.always("other_points", bisection.other_points);
  io.always("findings", bisection.findings);
  io.optional("pin", bisection.pin);
  io.optional("ends", bisection.ends);
  io.optional("final_pair", bisection.final_pair);
}

void fields(Fields& io, Bisection& bisection) {
  header_fields(io, "bisect", bisection.provenance);
  io.always("summary", bisection.summary);
  io.always("notes", bisection.notes);
  io.nullable("case", bisection.case_name);
  search_fields(io, bisection);
}

void fields(Fields& io, ReducedRepro& repro) {
  io.always("name", repro.name);
  io.always("title", repro.title);
  Interval ratio = repro.ratio();
  fields(io, ratio);
  io.always("share", repro.share);
  io.nullable("known_as", repro.known_as);
  io.always("explanation", repro.explanation);
  io.optional("bisection", repro.bisection);
  io.optional("check", repro.check);
}

void fields(Fields& io, Reduction& reduction) {
  const ReducedRepro* first = reduction.is_offered ? &reduction.repros.at(0) : nullptr;
  header_fields(io, "reduce", reduction.provenance);
  io.always("summary", reduction.summary);
  io.always("notes", reduction.notes);
  io.nullable("case", reduction.case_name);
  auto ratio = first != nullptr ? std::optional(first->ratio()) : std::nullopt;
  ratio_or_nulls(io, ratio);
  io.derived("share", reduction.share());
  io.always("files", reduction.files);
  Bisection bisection = first != nullptr ? first->bisection.value_or(Bisection{}) : Bisection{};
  search_fields(io, bisection);
  io.always("repros", reduction.repros);
  io.always("comparison", reduction.comparison);
}

}  // namespace perfrepro
