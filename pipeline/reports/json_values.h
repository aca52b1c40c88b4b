// What the sources that write JSON share. It is slow to compile, so no header includes it.
#pragma once

#include <nlohmann/json.hpp>

#include "ir/compare/verdict.h"
#include "pipeline/verify/accuracy.h"

namespace ingot {

struct Blame;
struct Diagnosis;

using Json = nlohmann::ordered_json;

inline std::string text_of(const Json& object) {
  return object.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

/// The pooled figures.
Json json_of(const OutputVerdict& output);
Json json_of(const Accuracy& accuracy);
Json json_of(const Blame& blame);
/// The keys that it adds to a verdict.
Json json_of(const Diagnosis& diagnosis);

}  // namespace ingot
