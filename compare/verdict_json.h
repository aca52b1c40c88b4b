// A verdict as JSON, for both programs. The library is slow to compile, so only sources include it.
#pragma once

#include <nlohmann/json.hpp>

#include "compare/figures.h"

namespace ingot {

using Json = nlohmann::ordered_json;

/// In ASCII. Broken UTF-8 becomes U+FFFD, and a number that is not finite becomes null.
inline std::string text_of(const Json& object) {
  return object.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// The pooled figures, and those of its kind.
inline Json json_of(const OutputVerdict& output) {
  const Fidelity& fidelity = output.fidelity;
  const auto measured = [&](double figure) { return fidelity.finite > 0 ? Json(figure) : Json(); };
  Json figures = Json::object();
  for (const Figure& figure : kind_figures(fidelity))
    figures[std::string(figure.key)] = figure.value;
  return {{"name", output.name},
          {"kind", name_of(fidelity.kind)},
          {"passed", output.failures.empty()},
          {"max_abs_error", measured(fidelity.max_abs_error)},
          {"sqnr_db", measured(fidelity.sqnr_db)},
          {"cosine", measured(fidelity.cosine)},
          {"top1_agreement", or_null(fidelity.agreement())},
          {"figures", figures},
          {"nan_mismatches", fidelity.nan_mismatches},
          {"infinity_mismatches", fidelity.infinity_mismatches},
          {"failures", output.failures}};
}

}  // namespace ingot
