#include "report/stack_names.hpp"

#include "model/stack_text.hpp"
#include "report/sharing.hpp"
#include "report/stack_labels.hpp"

namespace perfrepro {

StackNames::StackNames(const Overview& overview, std::string (*shared)(const MeasuredStack&))
    : overview_(overview), shared_(shared) {
  std::vector<std::string*> names;
  Strings texts;
  for (const auto& column : overview.columns) {
    const std::string text = anonymous(shared(*column.stack));
    const auto [entry, is_new] = names_.try_emplace({column.stack->stack, text});
    if (!is_new) continue;
    names.push_back(&entry->second);
    texts.push_back(text);
  }
  const Strings labels = short_labels(texts);
  for (std::size_t index = 0; index < names.size(); ++index) *names[index] = labels[index];
}

std::string StackNames::of(const MeasuredStack& stack) const {
  const std::string shared = anonymous(shared_(stack));
  const auto found = names_.find({stack.stack, shared});
  return found == names_.end() ? shown_name(shared) : found->second;
}

Strings StackNames::labels() const {
  return mapped(overview_.columns, [&](const auto& column) { return of(*column.stack); });
}

std::string StackNames::of_column(std::size_t column) const {
  const Column& named = overview_.columns[column];
  const bool hardware_varies =
      overview_.columns.front().hardware != overview_.columns.back().hardware;
  return of(*named.stack) +
         (hardware_varies && !named.hardware.empty() ? " on " + named.hardware : "");
}

}  // namespace perfrepro
