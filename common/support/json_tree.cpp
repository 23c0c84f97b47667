#include "support/json_tree.hpp"

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "support/interrupt.hpp"

namespace perfrepro {
namespace {

class TreeBuilder final : public nlohmann::json_sax<Json> {
 public:
  JsonTreeFaults build(const std::string& text, Json& root) {
    if (Json::sax_parse(text, this)) root = std::move(values_.back());
    return faults_;
  }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open_level(); }
  bool start_array(std::size_t /*size*/) override { return open_level(); }

  bool key(string_t& name) override {
    keys_.push_back(name);
    return true;
  }

  bool end_array() override {
    const auto first = values_.begin() + static_cast<std::ptrdiff_t>(starts_.back());
    return close_level(
        Json::array_t(std::make_move_iterator(first), std::make_move_iterator(values_.end())));
  }

  bool end_object() override {
    const std::size_t count = values_.size() - starts_.back();
    const std::size_t first_key = keys_.size() - count;
    Json::object_t members;
    members.reserve(count);
    // Hashing costs more than it saves in the small objects that most files consist of.
    constexpr std::size_t kMostSearched = 32;
    std::unordered_map<std::string_view, Json*> by_key;
    for (std::size_t index = 0; index < count; ++index) {
      interrupts_.step();
      const std::string& name = keys_[first_key + index];
      Json* member = nullptr;
      if (count <= kMostSearched) {
        member = &members[name];
      } else {
        Json*& known = by_key[name];
        if (known == nullptr) known = &members.emplace_back(name, nullptr).second;
        member = known;
      }
      *member = std::move(values_[starts_.back() + index]);
    }
    faults_.repeats_a_key = faults_.repeats_a_key || members.size() < count;
    keys_.resize(first_key);
    return close_level(std::move(members));
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    faults_.is_malformed = true;
    return false;
  }

 private:
  bool add(Json value) {
    interrupts_.step();
    values_.push_back(std::move(value));
    return true;
  }

  /// The library copies and prints trees recursively, so their depth is limited.
  bool open_level() {
    constexpr std::size_t kDeepest = 100;
    starts_.push_back(values_.size());
    faults_.nests_too_deeply = starts_.size() > kDeepest;
    return !faults_.nests_too_deeply;
  }

  bool close_level(Json whole) {
    values_.resize(starts_.back());
    starts_.pop_back();
    return add(std::move(whole));
  }

  /// The values and keys of all open arrays and objects, and where each one's values start.
  std::vector<Json> values_;
  Strings keys_;
  std::vector<std::size_t> starts_;
  JsonTreeFaults faults_;
  InterruptCheck interrupts_;
};

}  // namespace

JsonTreeFaults build_json_tree(const std::string& text, Json& root) {
  return TreeBuilder().build(text, root);
}

}  // namespace perfrepro
