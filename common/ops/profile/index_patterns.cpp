#include "ops/profile/index_patterns.hpp"

#include <fmt/format.h>

#include <cmath>

#include "ops/replay/filling.hpp"
#include "support/units.hpp"

namespace perfrepro {
namespace {

bool holds_indices(const TensorForm& tensor) {
  return (tensor.dtype == "int64" || tensor.dtype == "int32") && elements_in(tensor.shape) > 1;
}

bool has_a_favourite(const IndexPattern& pattern) {
  constexpr double kNoticeableShare = 0.05;
  return pattern.commonest_share > 2 / pattern.distinct + kNoticeableShare;
}

}  // namespace

IndexPattern read_index_pattern(const JsonNode& node) {
  IndexPattern pattern{{},
                       node.at("distinct").number(),
                       node.at("commonest_share").number(),
                       node.flag_of("is_sorted")};
  for (const auto& size : node.items_of("shape"))
    pattern.shape.push_back(std::llround(size.number()));
  return pattern;
}

bool IndexPattern::differs_from_random(const TensorForm& tensor) const {
  constexpr double kFewestTelling = 32;
  const double elements = elements_in(shape);
  const double bound = tensor.filling.high;
  // An op of which the bound is not known is given zeros.
  const double expected = bound > 1 ? -bound * std::expm1(-elements / bound) : 1;
  return elements >= kFewestTelling && (distinct < expected / 2 || distinct > 2 * expected ||
                                        is_sorted || has_a_favourite(*this));
}

bool IndexPattern::fits(const TensorForm& tensor) const {
  return holds_indices(tensor) && elements_in(tensor.shape) == elements_in(shape);
}

std::string IndexPattern::code(const std::string& shape_tuple, double bound) const {
  std::string values = fmt::format("torch.randint(0, {:.0f}, {})",
                                   bound > 1 ? std::min(distinct, bound) : distinct, shape_tuple);
  if (has_a_favourite(*this))
    values += fmt::format(".masked_fill(torch.rand({}) < {:.2f}, 0)", shape_tuple, commonest_share);
  return is_sorted && distinct > 1 ? values + ".flatten().sort()[0].view(" + shape_tuple + ")"
                                   : values;
}

std::string IndexPattern::text() const {
  return fmt::format(
      "its {} indices hold {} distinct value{}{}{}", format_count(elements_in(shape)),
      format_count(distinct), distinct == 1 ? "" : "s",
      has_a_favourite(*this) ? fmt::format(", one of which makes up {:.0f}%", 100 * commonest_share)
                             : "",
      is_sorted && distinct > 1 ? ", in order" : "");
}

bool may_take_indices(const ProfiledOp& op) {
  if (!op.call || op.op.empty() || includes(op.op, "loss")) return false;
  return starts_with(op.op, "index") || any_of(tensors_in(op.call->arguments), holds_indices);
}

std::vector<IndexPattern> telling_patterns(ProfiledOp& op, const std::vector<JsonNode>& calls) {
  std::vector<IndexPattern> telling;
  for (const auto& node : calls) {
    if (node.text_of("op") != op.op) continue;
    OpArguments arguments = mapped(node.items_of("arguments"), read_argument);
    if (!starts_with(shapes_text(arguments), shapes_text(op.call.value().arguments))) continue;
    if (!op.call->is_exact && starts_with(op.op, "index") && arguments.size() > 1 &&
        arguments[1].kind == Argument::Kind::list) {
      op.call = OpCall{arguments, {}, /*is_exact=*/true};
      op.call->arguments[0].tensor.requires_grad = op.is_backward;
    }
    choose_fillings(op.op, arguments);
    for (const auto& seen : node.items_of("patterns")) {
      const IndexPattern pattern = read_index_pattern(seen);
      const auto tells = [&](const TensorForm& tensor) {
        return pattern.fits(tensor) && pattern.differs_from_random(tensor);
      };
      if (any_of(tensors_in(arguments), tells)) telling.push_back(pattern);
    }
    break;
  }
  return telling;
}

std::optional<std::pair<ProfiledOp, std::string>> as_index_select(const ProfiledOp& op) {
  if (op.op != "index" || !op.call || op.call->arguments.size() != 2) return std::nullopt;
  const auto& subscripts = op.call->arguments[1].items;
  const auto is_given = [](const Argument& item) { return item.kind != Argument::Kind::none; };
  const auto index = find_if(subscripts, is_given);
  if (count_if(subscripts, is_given) != 1 || !holds_indices(index->tensor)) return std::nullopt;
  const std::int64_t axis = index - subscripts.begin();
  Argument flat = *index;
  flat.tensor.shape = {std::llround(elements_in(index->tensor.shape))};
  flat.tensor.strides.clear();
  ProfiledOp selecting = op;
  selecting.op = "index_select";
  selecting.call->arguments = {op.call->arguments[0], {Argument::Kind::integer, axis}, flat};
  return std::pair(
      selecting,
      fmt::format("x.index_select({0}, index.flatten()).unflatten({0}, index.shape)", axis));
}

}  // namespace perfrepro
