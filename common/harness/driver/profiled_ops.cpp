#include "harness/driver/profiled_ops.hpp"

#include <nlohmann/json.hpp>

namespace perfrepro {

void hand_over_ops(const Json& marks, detail::OpSink& sink) {
  std::vector<const Json*> open;
  for (const Json& mark : marks) {
    if (mark.is_null()) {
      sink.end(open.back());
      open.pop_back();
    } else {
      open.push_back(&mark);
      sink.begin(&mark, mark.at(0).get<std::string>().c_str(), /*is_annotation=*/false, -1,
                 mark.at(1).get<std::string>().c_str());
    }
  }
}

}  // namespace perfrepro
