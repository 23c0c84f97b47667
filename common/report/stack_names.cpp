#include "report/stack_names.hpp"

#include "model/stack_text.hpp"
#include "report/sharing.hpp"
#include "report/stack_labels.hpp"

namespace perfrepro {

StackNames::StackNames(const Overview& overview) : overview_(overview) {
  std::vector<std::string*> names;
  Strings texts;
  for (const auto& column : overview.columns) {
    const std::string shared = portable_stack(*column.stack);
    const auto [entry, is_new] = names_.try_emplace({column.stack->stack, shared});
    if (!is_new) continue;
    names.push_back(&entry->second);
    texts.push_back(shared);
  }
  const Strings labels = short_labels(texts);
  for (std::size_t index = 0; index < names.size(); ++index) *names[index] = labels[index];
}

std::string StackNames::of(const MeasuredStack& stack) const {
  const std::string shared = portable_stack(stack);
  const auto found = names_.find({stack.stack, shared});
  return found == names_.end() ? shown_name(shared) : found->second;
}

std::string StackNames::of_column(std::size_t column) const {
  const Column& named = overview_.columns[column];
  const bool hardware_varies =
      overview_.columns.front().hardware != overview_.columns.back().hardware;
  return of(*named.stack) +
         (hardware_varies && !named.hardware.empty() ? " on " + named.hardware : "");
}

}  // namespace perfrepro
