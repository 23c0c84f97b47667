#pragma once

// What the command hands to the replay program, once it has checked a replay file. That program
// includes LibTorch and so has no JSON: a plan is words with white space between them.

#include <cstring>
#include <istream>
#include <ostream>

#include "../trace/argument.hpp"

namespace perfrepro {

constexpr const char* kPlanVariable = "PERFREPRO_REPLAY_PLAN";

struct PlannedOp {
  std::string name;
  std::string op;
  OpArguments arguments;
  bool is_backward = false;
  /// Keys and values in turn.
  std::vector<std::string> settings = {};
};

struct Plan {
  std::string name;
  /// Its ops have nothing to do with each other, and each remarks on its signature.
  bool is_of_a_sweep = false;
  std::vector<PlannedOp> ops = {};
};

/// One description of the layout serves both directions.
template <class Stream>
class PlanTransfer {
 public:
  explicit PlanTransfer(Stream& stream) : stream_(stream) {}

  void operator()(Plan& plan) { all(plan.name, plan.is_of_a_sweep, plan.ops); }

 private:
  static constexpr bool kReads = std::is_base_of_v<std::istream, Stream>;

  template <class... Parts>
  void all(Parts&... parts) {
    (one(parts), ...);
  }

  void one(PlannedOp& op) { all(op.name, op.op, op.arguments, op.is_backward, op.settings); }
  void one(Argument& argument) {
    all(argument.kind, argument.integer, argument.real, argument.word, argument.tensor,
        argument.items);
  }
  void one(TensorForm& form) {
    all(form.dtype, form.shape, form.strides, form.on_host, form.pinned, form.requires_grad,
        form.filling.kind, form.filling.low, form.filling.high);
  }

  /// A mark before each word lets it be empty.
  void one(std::string& word) {
    std::string marked = "'" + word;
    plain(marked);
    word = marked.substr(1);
  }

  /// By its bits, since streams cannot read infinity.
  void one(double& number) {
    std::int64_t bits = 0;
    std::memcpy(&bits, &number, sizeof bits);
    plain(bits);
    std::memcpy(&number, &bits, sizeof bits);
  }

  template <class Item>
  void one(std::vector<Item>& items) {
    std::size_t count = items.size();
    plain(count);
    items.resize(count);
    for (Item& item : items) one(item);
  }

  template <class Whole>
  void one(Whole& value) {
    auto number = static_cast<std::int64_t>(value);
    plain(number);
    value = static_cast<Whole>(number);
  }

  template <class Value>
  void plain(Value& value) {
    if constexpr (kReads) {
      stream_ >> value;
    } else {
      stream_ << value << ' ';
    }
  }

  Stream& stream_;
};

}  // namespace perfrepro
