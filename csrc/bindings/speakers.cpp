#include "algorithms/speakers.hpp"

#include "bindings/common.hpp"

namespace pydiar::bindings {
namespace {

py::tuple speaker_merges(const Array<double>& bonds, const Array<double>& rows, double noise_power,
                         double unsteadiness, const Array<double>& weights) {
  const Index count = rows.size();
  require(count > 0 && bonds.ndim() == 3 && bonds.shape(0) == count && bonds.shape(1) == count &&
              bonds.shape(2) == 4,
          "bonds must be clusters x clusters x 4, for one cluster or more");
  require(weights.size() == speakers::kCues, "there must be one weight per cue");
  Array<std::int64_t> pairs({count - 1, Index{2}});
  Array<double> cues({count - 1, speakers::kCues});
  {
    py::gil_scoped_release release;
    std::vector<speakers::Bond> table;
    for (const double* at = bonds.data(); at != bonds.data() + bonds.size(); at += 4)
      table.push_back({at[0], at[1], at[2], at[3]});
    std::vector<double> sizes(rows.data(), rows.data() + count);
    speakers::merge({table, sizes, noise_power, unsteadiness}, weights.data(), pairs.mutable_data(),
                    cues.mutable_data());
  }
  return py::make_tuple(pairs, cues);
}

const Topic topic([](py::module_& module) {
  module.def("speaker_merges", speaker_merges, "bonds"_a, "rows"_a, "noise_power"_a,
             "unsteadiness"_a, "weights"_a);
});

}  // namespace
}  // namespace pydiar::bindings
