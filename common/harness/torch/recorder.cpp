#include "recorder.hpp"

#if PERFREPRO_TORCH_VERSION >= 107

#include <atomic>
#include <cmath>
#include <cstring>
#include <iomanip>
#include <sstream>
#include <utility>

#include "compat_recording.hpp"

namespace perfrepro::detail {
namespace {

constexpr const char* kUnrecorded = R"({"unrecorded":true})";

std::atomic<OpSink*> op_sink = nullptr;
bool describes_nested = false;
/// How many ops and backward functions this thread is inside of.
thread_local int op_depth = 0;

/// Asks the tensor's own fields: in old releases its methods are ops, which would be recorded.
void write_tensor(std::ostream& out, const at::Tensor& tensor) {
  const c10::TensorImpl& fields = *tensor.unsafeGetTensorImpl();
  if (!tensor.defined() || fields.layout() != at::kStrided || !fields.has_storage()) {
    out << (tensor.defined() ? kUnrecorded : "null");
    return;
  }
  out << R"({"tensor":")" << c10::toString(tensor.scalar_type()) << R"(","shape":)"
      << fields.sizes() << R"(,"strides":)" << fields.strides();
  if (fields.device().is_cpu()) out << R"(,"on_host":true)";
  if (fields.requires_grad()) out << R"(,"requires_grad":true)";
  out << '}';
}

/// In the form of a replay file's arguments. Tensors' values are never read.
void write_value(std::ostream& out, const c10::IValue& value) {
  if (value.isTensor()) {
    write_tensor(out, value.toTensor());
  } else if (value.isNone() || value.isDevice()) {
    out << "null";
  } else if (value.isBool()) {
    out << (value.toBool() ? "true" : "false");
  } else if (value.isInt()) {
    out << value.toInt();
  } else if (value.isDouble() && std::isfinite(value.toDouble())) {
    out << std::scientific << std::setprecision(16) << value.toDouble();
  } else if (value.isDouble()) {
    const double number = value.toDouble();
    out << R"({"number":")" << (std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf") << "\"}";
  } else if (value.isString() &&
             value.toStringRef().find_first_not_of(
                 "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_,.-> ") ==
                 std::string::npos) {
    out << '"' << value.toStringRef() << '"';
  } else if (value.isList()) {
    const char* separator = "";
    out << '[';
    for (const auto& item : value.toListRef())
      write_value(out << std::exchange(separator, ","), item);
    out << ']';
  } else {
    out << kUnrecorded;
  }
}

std::string details_of(const at::RecordFunction& op) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  const char* separator = "";
  out << R"("Arguments":[)";
  try {
    for (const auto& value : op.inputs()) write_value(out << std::exchange(separator, ","), value);
  } catch (const std::exception&) {
    return {};  // a nested or symbolic tensor, which has no plain sizes
  }
  out << R"(],"Keywords":[)";
  separator = "";
  for (const auto& name : compat::op_keywords(op))
    out << std::exchange(separator, ",") << '"' << name << '"';
  out << ']';
  return out.str();
}

bool hides_its_inside(const at::RecordFunction& op) {
  return op.scope() == at::RecordScope::BACKWARD_FUNCTION ||
         std::strncmp(compat::op_name(op), "aten::", std::strlen("aten::")) == 0;
}

void on_op_begin(const at::RecordFunction& op) {
  const bool is_annotation = op.scope() == at::RecordScope::USER_SCOPE;
  const bool describes = !is_annotation && (op_depth == 0 || describes_nested);
  if (hides_its_inside(op)) ++op_depth;
  if (OpSink* sink = op_sink) {
    sink->begin(&op, compat::op_name(op), is_annotation, op.seqNr(),
                describes ? details_of(op).c_str() : "");
  }
}

void on_op_end(const at::RecordFunction& op) {
  if (OpSink* sink = op_sink) sink->end(&op);
  if (hides_its_inside(op)) --op_depth;
}

/// Ops that do nothing, from whose spacing in the trace the cost of recording one can be told.
void record_empty_ops() {
  constexpr int kCount = 500;
  const std::vector<c10::IValue> inputs = {at::Tensor(), 0, 0};
  RECORD_FUNCTION(kEmptyOps, inputs);
  for (int index = 0; index < kCount; ++index) {
    RECORD_FUNCTION("aten::nothing", inputs);
  }
}

}  // namespace
}  // namespace perfrepro::detail

void perfrepro_record_ops(perfrepro::detail::OpSink* sink, bool nested_arguments) {
  using namespace perfrepro::detail;
  static at::CallbackHandle handle = 0;
  if (op_sink != nullptr) at::removeCallback(handle);
  describes_nested = nested_arguments;
  op_sink = sink;
  if (sink == nullptr) return;
  handle = perfrepro::compat::observe_ops<on_op_begin, on_op_end>();
  if (!nested_arguments) record_empty_ops();
}

#else

void perfrepro_record_ops(perfrepro::detail::OpSink* /*sink*/, bool /*nested_arguments*/) {
  throw perfrepro::detail::Skipped("recording ops needs PyTorch 1.7");
}

#endif
