// oneDNN's C++ interface, on the helper's table. Use it only where `onednn::is_installed()`.
#pragma once

#include "runtime/onednn/helper/functions.h"
#include "runtime/onednn/loading.h"

namespace ingot::onednn {

template <auto Member>
struct TableCall;

template <class Result, class... Arguments, Result (*Functions::*Member)(Arguments...)>
struct TableCall<Member> {
  Result operator()(Arguments... arguments) const { return (functions()->*Member)(arguments...); }
};

}  // namespace ingot::onednn

// Within oneDNN's namespace these hide the C functions, which its C++ headers call.
namespace dnnl {
// NOLINTNEXTLINE(cppcoreguidelines-macro-usage)
#define INGOT_CALL(name) \
  inline constexpr ingot::onednn::TableCall<&ingot::onednn::Functions::name> name;
INGOT_ONEDNN_FUNCTIONS(INGOT_CALL)  // NOLINT(readability-identifier-naming)
#undef INGOT_CALL
}  // namespace dnnl

#include <dnnl.hpp>
#include <dnnl_threadpool.hpp>
