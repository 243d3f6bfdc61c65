// What every binding file uses.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <vector>

#include "simd/dispatch.hpp"

namespace pydiar::bindings {

namespace py = pybind11;
using namespace pybind11::literals;

// NumPy copies an argument that is not of this type, contiguous and aligned.
template <class T, int kOrder = py::array::c_style>
using Array =
    py::array_t<T, kOrder | py::array::forcecast | py::detail::npy_api::NPY_ARRAY_ALIGNED_>;

// Raises ValueError. Bindings check all they are given, so no Python call can crash a kernel.
inline void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

// Long kernels call this now and then, without the GIL, so that Ctrl-C reaches them.
inline void check_interrupt() {
  py::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

// A function as a method. pybind11 would hand it raw memory if `__new__` ran without `__init__`.
template <class Self, class Result, class... Arguments>
auto method(Result (*function)(const Self&, Arguments...)) {
  return [function](py::handle self, Arguments... arguments) {
    require(py::isinstance<Self>(self) &&
                reinterpret_cast<py::detail::instance*>(self.ptr())
                    ->get_value_and_holder(py::detail::get_type_info(typeid(Self)))
                    .holder_constructed(),
            "the object must have been initialised");
    return function(self.cast<const Self&>(), arguments...);
  };
}

// A file adds its functions to the module by defining one `const Topic`.
struct Topic {
  using Bind = void (*)(py::module_&);
  explicit Topic(Bind bind) { all().push_back(bind); }
  static std::vector<Bind>& all() {
    static std::vector<Bind> topics;
    return topics;
  }
};

}  // namespace pydiar::bindings
