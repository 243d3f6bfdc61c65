cmake_minimum_required(VERSION 3.26)
project(pydiar LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # There are none, and not every Clang comes with the scanner.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
option(PYDIAR_WERROR "Treat compiler warnings as errors" OFF)
option(PYDIAR_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PYDIAR_EMULATE_AVX512 "For tests: make the AVX-512 kernels run on a CPU with AVX2" OFF)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "The kernels need GCC or Clang, or on Windows clang-cl: see docs/contributing.md")
endif()

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE csrc)
set(options -Wall -Wextra -fno-math-errno -ffp-contract=fast)
if(MSVC)
  # clang-cl takes Clang's options behind a prefix. Its own -Wall means every warning there is.
  list(TRANSFORM options PREPEND /clang:)
  target_compile_definitions(settings INTERFACE _CRT_SECURE_NO_WARNINGS)
endif()
target_compile_options(settings INTERFACE ${options} $<$<BOOL:${PYDIAR_WERROR}>:-Werror>)

if(PYDIAR_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(settings INTERFACE ${sanitizers} -O1 -g1 -D_GLIBCXX_ASSERTIONS)
  target_link_options(settings INTERFACE ${sanitizers})
endif()

file(GLOB portable_sources CONFIGURE_DEPENDS csrc/algorithms/*.cpp csrc/bindings/*.cpp)
pybind11_add_module(_core MODULE NO_EXTRAS ${portable_sources})
target_link_libraries(_core PRIVATE settings Threads::Threads)

# Every file in csrc/simd is compiled once per instruction set, into a namespace of that name.
file(GLOB simd_sources CONFIGURE_DEPENDS csrc/simd/*.cpp)
# The networks round their inputs, which would magnify a last digit that a fused multiply-add moves.
# So these give the same bits on every instruction set.
set_property(SOURCE csrc/simd/filterbank.cpp csrc/simd/product.cpp PROPERTY COMPILE_OPTIONS
             $<$<BOOL:${MSVC}>:/clang:>-ffp-contract=off)
function(add_instruction_set name)
  add_library(simd_${name} OBJECT ${simd_sources})
  target_compile_definitions(simd_${name} PRIVATE PYDIAR_ISA=${name})
  target_compile_options(simd_${name} PRIVATE ${ARGN})
  target_link_libraries(simd_${name} PRIVATE settings)
  target_link_libraries(_core PRIVATE simd_${name})
endfunction()

add_instruction_set(baseline)
# The target decides, as in dispatch.hpp. CMAKE_SYSTEM_PROCESSOR may name the machine that builds.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" PYDIAR_X86_64)
if(PYDIAR_X86_64)
  add_instruction_set(avx2 -mavx2 -mfma)
  if(PYDIAR_EMULATE_AVX512)
    add_instruction_set(avx512 -mavx2 -mfma -Wno-psabi -include ${PROJECT_SOURCE_DIR}/.ci/avx512.hpp)
    set_property(SOURCE csrc/algorithms/isa.cpp PROPERTY COMPILE_DEFINITIONS PYDIAR_EMULATE_AVX512)
  else()
    add_instruction_set(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma)
  endif()
endif()

# A module of its own, because loading it loads SciPy, which most runs never need.
add_custom_command(
  OUTPUT _blas.cpp
  COMMAND Python::Interpreter -m cython -3 --cplus ${PROJECT_SOURCE_DIR}/pydiar/_blas.pyx -o _blas.cpp
  DEPENDS pydiar/_blas.pyx
  VERBATIM)
Python_add_library(_blas MODULE WITH_SOABI ${PROJECT_BINARY_DIR}/_blas.cpp)
target_include_directories(_blas PRIVATE csrc)

install(TARGETS _core _blas DESTINATION pydiar)
