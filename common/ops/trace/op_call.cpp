#include "ops/trace/op_call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "ops/trace/dtypes.hpp"
#include "support/errors.hpp"

namespace perfrepro {
namespace {

std::int64_t read_int64(const JsonNode& node) {
  const Json& value = node.raw();
  if (!value.is_number_integer() || (value.is_number_unsigned() && value > INT64_MAX))
    node.fail("expected a whole number of at most 63 bits");
  return value.get<std::int64_t>();
}

Sizes read_sizes(const std::vector<JsonNode>& items) {
  Sizes sizes;
  for (const auto& item : items) {
    sizes.push_back(read_int64(item));
    if (sizes.back() < 0) item.fail("a size or a stride cannot be negative");
  }
  return sizes;
}

/// Strides that say nothing new are dropped, so that equal calls look equal.
void drop_plain_strides(TensorForm& tensor) {
  double dense = 1;
  for (std::size_t axis = tensor.strides.size(); axis-- > 0;) {
    if (static_cast<double>(tensor.strides[axis]) != dense) return;
    dense *= static_cast<double>(std::max<std::int64_t>(tensor.shape[axis], 1));
  }
  tensor.strides.clear();
}

/// In the order of Filling::Kind.
const Strings& filling_names() {
  static const Strings names = {"normal", "uniform", "integers", "sorted", "diagonal"};
  return names;
}

bool has_two_bounds(const Filling& filling) {
  return filling.kind == Filling::Kind::uniform || filling.kind == Filling::Kind::integers;
}

Filling read_filling(const JsonNode& node, const TensorForm& tensor) {
  constexpr double kLargest = 1e15;
  const Strings& names = filling_names();
  node.allow_only(names);
  const auto members = node.members();
  if (members.size() != 1) node.fail("values have one of these keys: " + join(names, ", "));
  const auto& [name, value] = members[0];
  const auto place = std::find(names.begin(), names.end(), name) - names.begin();
  Filling filling{static_cast<Filling::Kind>(place), 0, 0, /*is_given=*/true};
  if (has_two_bounds(filling)) {
    const auto bounds = value.items();
    if (bounds.size() != 2 || !(bounds[0].number() < bounds[1].number()))
      value.fail("expected a lower bound and a higher one, as in [0, 8]");
    filling.low = bounds[0].number();
    filling.high = bounds[1].number();
  } else {
    filling.high = value.positive_number();
  }
  if (std::max(-filling.low, filling.high) > kLargest) value.fail("a bound is at most 1e15");
  if (filling.kind == Filling::Kind::diagonal &&
      (tensor.shape.size() < 2 || !tensor.strides.empty()))
    value.fail("only a contiguous tensor of two dimensions or more has a diagonal");
  return filling;
}

Argument read_tensor(const JsonNode& node) {
  node.allow_only({"tensor", "shape", "strides", "on_host", "pinned", "requires_grad", "values"});
  const Dtype* dtype = find_dtype(node.at("tensor").text());
  if (dtype == nullptr) {
    const Strings names = mapped(kDtypes, [](const Dtype& one) { return std::string(one.name); });
    node.at("tensor").fail(unknown_name("dtype", node.at("tensor").text(), names));
  }
  Argument argument{Argument::Kind::tensor};
  argument.tensor = {std::string(dtype->name),
                     read_sizes(node.at("shape").items()),
                     read_sizes(node.items_of("strides")),
                     node.flag_of("on_host"),
                     node.flag_of("pinned"),
                     node.flag_of("requires_grad")};
  if (node.find("strides") && argument.tensor.strides.size() != argument.tensor.shape.size())
    node.at("strides").fail("there must be one stride for each dimension");
  drop_plain_strides(argument.tensor);
  if (const auto values = node.find("values"))
    argument.tensor.filling = read_filling(*values, argument.tensor);
  return argument;
}

/// "3", "0.", "1e-05", "True", "-inf".
Argument scalar_from(const std::string& text) {
  if (text == "True" || text == "False") return {Argument::Kind::boolean, text == "True" ? 1 : 0};
  const char* end = text.data() + text.size();
  std::int64_t integer = 0;
  if (const auto read = std::from_chars(text.data(), end, integer);
      read.ec == std::errc() && read.ptr == end)
    return {Argument::Kind::integer, integer};
  char* stop = nullptr;
  const double real = std::strtod(text.c_str(), &stop);
  return !text.empty() && stop == end ? Argument{Argument::Kind::real, 0, real}
                                      : Argument{Argument::Kind::unrecorded};
}

Argument scalars_from(const std::string& text) {
  if (!starts_with(text, "[") || !ends_with(text, "]")) return {Argument::Kind::unrecorded};
  Argument list{Argument::Kind::list};
  if (text == "[]") return list;
  for (const auto& item : split(text.substr(1, text.size() - 2), ','))
    list.items.push_back(scalar_from(trim(item)));
  return list;
}

Argument profiled_tensor(std::string_view dtype, const JsonNode& shape, const JsonNode* strides) {
  Argument argument{Argument::Kind::tensor};
  argument.tensor = {std::string(dtype), read_sizes(shape.items())};
  if (strides == nullptr) return argument;
  argument.tensor.strides = read_sizes(strides->items());
  // A sparse tensor has a shape and no strides.
  if (argument.tensor.strides.size() != argument.tensor.shape.size())
    return {Argument::Kind::unrecorded};
  drop_plain_strides(argument.tensor);
  return argument;
}

Argument profiled_argument(const std::string& type, const std::string& value, const JsonNode& shape,
                           const JsonNode* strides) {
  if (type.empty()) return {Argument::Kind::none};
  if (type == "Scalar") return scalar_from(value);
  if (type == "ScalarList") return scalars_from(value);
  if (const Dtype* dtype = find_dtype(type)) return profiled_tensor(dtype->name, shape, strides);
  const auto shapes = shape.items();
  const auto each_strides = strides != nullptr ? strides->items() : std::vector<JsonNode>();
  // A list of more than 30 tensors is written as an empty one.
  if (type != "TensorList" || shapes.empty()) return {Argument::Kind::unrecorded};
  Argument list{Argument::Kind::list};
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    list.items.push_back(profiled_tensor(
        "", shapes[index], index < each_strides.size() ? &each_strides[index] : nullptr));
  }
  return list;
}

std::optional<OpCall> profiled_call(const JsonNode& details) {
  const auto shapes = details.items_of("Input Dims");
  const auto strides = details.items_of("Input Strides");
  const Strings types = details.texts_of("Input type");
  const Strings values = details.texts_of("Concrete Inputs");
  if (!details.find("Input Dims")) return std::nullopt;
  OpCall call;
  call.has_scalars = values.size() == shapes.size() && types.size() == shapes.size();
  call.has_strides = strides.size() == shapes.size();
  for (std::size_t index = 0; index < std::min(shapes.size(), types.size()); ++index) {
    call.arguments.push_back(profiled_argument(types[index], call.has_scalars ? values[index] : "",
                                               shapes[index],
                                               call.has_strides ? &strides[index] : nullptr));
  }
  return call;
}

}  // namespace

std::optional<OpCall> read_op_call(const std::string& details) {
  try {
    const JsonNode node = JsonNode::parse("{" + details + "}", "an op");
    if (!node.find("Arguments")) return profiled_call(node);
    return OpCall{mapped(node.items_of("Arguments"), read_argument), node.texts_of("Keywords"),
                  /*is_exact=*/true};
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

Argument read_argument(const JsonNode& node) {
  const Json& value = node.raw();
  if (value.is_null()) return {Argument::Kind::none};
  if (value.is_boolean()) return {Argument::Kind::boolean, node.boolean() ? 1 : 0};
  if (value.is_number_integer()) return {Argument::Kind::integer, read_int64(node)};
  if (value.is_number()) return {Argument::Kind::real, 0, node.number()};
  if (value.is_string()) return {Argument::Kind::word, 0, 0, node.text()};
  if (value.is_array()) {
    Argument list{Argument::Kind::list};
    for (const auto& item : node.items()) {
      if (item.raw().is_array()) item.fail("no op takes a list of lists");
      list.items.push_back(read_argument(item));
    }
    return list;
  }
  if (node.find("unrecorded")) return {Argument::Kind::unrecorded};
  if (const auto number = node.find("number")) {
    constexpr std::array<double, 3> kValues = {HUGE_VAL, -HUGE_VAL, NAN};
    return {Argument::Kind::real, 0, kValues.at(number->choice("number", {"inf", "-inf", "nan"}))};
  }
  return read_tensor(node);
}

Json to_json(const Argument& argument) {
  switch (argument.kind) {
    case Argument::Kind::none:
      return nullptr;
    case Argument::Kind::boolean:
      return argument.integer != 0;
    case Argument::Kind::integer:
      return argument.integer;
    case Argument::Kind::real:
      if (std::isfinite(argument.real)) return argument.real;
      return {{"number", std::isnan(argument.real) ? "nan" : argument.real > 0 ? "inf" : "-inf"}};
    case Argument::Kind::word:
      return argument.word;
    case Argument::Kind::unrecorded:
      return {{"unrecorded", true}};
    case Argument::Kind::list:
      return mapped(argument.items, [](const Argument& item) { return to_json(item); });
    case Argument::Kind::tensor:
      break;
  }
  const TensorForm& tensor = argument.tensor;
  Json json = {{"tensor", tensor.dtype}, {"shape", tensor.shape}};
  if (!tensor.strides.empty()) json["strides"] = tensor.strides;
  if (tensor.on_host) json["on_host"] = true;
  if (tensor.pinned) json["pinned"] = true;
  if (tensor.requires_grad) json["requires_grad"] = true;
  if (const Filling& filling = tensor.filling; filling.is_given) {
    json["values"][filling_names().at(static_cast<std::size_t>(filling.kind))] =
        has_two_bounds(filling) ? Json{filling.low, filling.high} : Json(filling.high);
  }
  return json;
}

std::vector<TensorForm> tensors_in(const OpArguments& arguments) {
  std::vector<TensorForm> tensors;
  for_each_tensor(arguments, [&](const TensorForm& tensor) { tensors.push_back(tensor); });
  return tensors;
}

std::string shape_text(const Sizes& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

std::string shapes_text(const OpArguments& arguments) {
  constexpr std::size_t kMostShown = 4;
  Strings shapes;
  for_each_tensor(arguments, [&](const TensorForm& tensor) {
    if (!tensor.shape.empty()) shapes.push_back(shape_text(tensor.shape));
  });
  if (shapes.size() > kMostShown) {
    const std::string rest = fmt::format("{} more", shapes.size() - kMostShown + 1);
    shapes.resize(kMostShown);
    shapes.back() = rest;
  }
  return join(shapes, ", ");
}

}  // namespace perfrepro
