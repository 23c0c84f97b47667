#pragma once

#include <algorithm>
#include <functional>
#include <vector>

/// The standard algorithms on whole containers, as C++20's ranges have them.
namespace perfrepro {

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <class Range, class Test>
auto find_if(Range& range, Test test) {
  return std::find_if(range.begin(), range.end(), test);
}

template <class Range, class Test>
bool any_of(const Range& range, Test test) {
  return std::any_of(range.begin(), range.end(), test);
}

template <class Range, class Test>
bool all_of(const Range& range, Test test) {
  return std::all_of(range.begin(), range.end(), test);
}

template <class Range, class Test>
std::size_t count_if(const Range& range, Test test) {
  return std::count_if(range.begin(), range.end(), test);
}

template <class Range, class Test>
void remove_where(Range& range, Test test) {
  range.erase(std::remove_if(range.begin(), range.end(), test), range.end());
}

template <class Range, class Test>
Range filtered(Range range, Test test) {
  remove_where(range, std::not_fn(test));
  return range;
}

template <class Range, class Function>
auto mapped(const Range& range, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function&, decltype(*range.begin())>>> values;
  values.reserve(range.size());
  for (const auto& item : range) values.push_back(std::invoke(function, item));
  return values;
}

template <class Range, class Function>
double sum_of(const Range& range, Function function) {
  double sum = 0;
  for (const auto& item : range) sum += std::invoke(function, item);
  return sum;
}

/// Stable, so equal keys keep their order.
template <class Range, class Key, class Order = std::less<>>
void sort_by(Range& range, Key key, Order order = {}) {
  std::stable_sort(range.begin(), range.end(), [&](const auto& one, const auto& other) {
    return order(std::invoke(key, one), std::invoke(key, other));
  });
}

template <class Range, class Key>
void sort_descending(Range& range, Key key) {
  sort_by(range, key, std::greater<>());
}

template <class Range>
auto min_of(const Range& range) {
  return *std::min_element(range.begin(), range.end());
}

template <class Range>
auto max_of(const Range& range) {
  return *std::max_element(range.begin(), range.end());
}

/// The first with the greatest key.
template <class Range, class Key>
auto max_by(Range& range, Key key) {
  return std::max_element(range.begin(), range.end(), [&](const auto& one, const auto& other) {
    return std::invoke(key, one) < std::invoke(key, other);
  });
}

template <class Value>
std::vector<Value>& operator+=(std::vector<Value>& first, const std::vector<Value>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <class Value>
std::vector<Value> operator+(std::vector<Value> first, const std::vector<Value>& second) {
  return std::move(first += second);
}

template <class Value>
void add_once(std::vector<Value>& values, const Value& value) {
  if (!contains(values, value)) values.push_back(value);
}

}  // namespace perfrepro
