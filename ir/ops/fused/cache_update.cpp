#include "ir/ops/fused/cache_update.h"

#include "ir/assumption.h"
#include "ir/convert.h"

namespace ingot {
namespace {

constexpr std::size_t kRowAxis = 2;

void assume_equal(const Dim& length, const Dim& longest) {
  if (!differ(length, longest)) return;
  raise_broken_assumption(formatted("a cache has the lengths {} and {}", length, longest),
                          "assume-full-cache");
}

}  // namespace

Types CacheUpdate::infer(const Operands& in) {
  in.require_same_element(kPast, kFresh + 1);
  for (const std::size_t slot : {kPast, kFresh}) in.require_rank(slot, 4);
  for (const std::size_t slot : {kOffsets, kLongest}) in.require_element(slot, {ElementType::I64});
  in.require_rank(kOffsets, 1);
  in.require_rank(kLongest, 0);
  Dims seen = in.dims(kFresh);
  for (const std::size_t axis : {0, 1, 3})
    seen[axis] =
        unify(seen[axis], in.dims(kPast)[axis], "the sizes of the cache and of what is appended");
  unify(seen[0], in.dims(kOffsets)[0], "the batch and the number of its lengths");
  const Dim longest = in.contents(kLongest).value_or(Dims(1)).front();
  require(!longest.is_number() || longest.number() >= 0,
          "the total length is below that of the new tokens");
  seen[kRowAxis] = seen[kRowAxis] + longest;
  Dims all = seen;
  const std::optional<Extents> lengths = to_extents({seen[kRowAxis], in.dims(kPast)[kRowAxis]});
  all[kRowAxis] = lengths ? Dim(std::ranges::max(*lengths)) : Dim();
  return {{in.element(kFresh), all}, {in.element(kFresh), seen}};
}

void CacheUpdate::evaluate(Inputs in, Outputs out) {
  const std::span offsets = in[kOffsets].values<std::int64_t>();
  const std::int64_t longest = in[kLongest].values<std::int64_t>().front();
  for (const std::int64_t offset : offsets) {
    require(offset >= 0 && offset <= std::min(longest, in[kPast].shape()[kRowAxis]),
            "an item has {} past tokens, but the cache holds {} and the total length allows {}",
            offset, in[kPast].shape()[kRowAxis], longest);
  }
  const Extents& shape = in[kFresh].shape();
  const std::int64_t row_bytes =
      shape[3] * static_cast<std::int64_t>(byte_width(in[kFresh].type()));
  const auto head_bytes = [&](const Tensor& cache) { return cache.shape()[kRowAxis] * row_bytes; };
  for (std::size_t i = 0; i < 2; ++i) {
    for (std::int64_t head = 0; out.has(i) && out[i].size() > 0 && head < shape[0] * shape[1];
         ++head) {
      const std::int64_t bytes = head_bytes(out[i]);
      std::byte* const to = out[i].mutable_data() + (head * bytes);
      const std::int64_t before = offsets[head / shape[1]] * row_bytes;
      const auto copy = [&](std::size_t slot, std::int64_t count, std::int64_t at) {
        std::copy_n(in[slot].data() + (head * head_bytes(in[slot])), count, to + at);
      };
      std::fill_n(to, bytes, std::byte{0});
      copy(kPast, before, 0);
      copy(kFresh, head_bytes(in[kFresh]), before);
    }
  }
}

Types RequireFullCache::infer(const Operands& in) {
  for (const std::size_t slot : {1, 2}) in.require_element(slot, {ElementType::I64});
  in.require_rank(2, 0);
  for (std::size_t slot = kFirstCache; slot < in.size(); ++slot) {
    require(in.has(slot), "input {} is missing", slot);
    in.require_rank(slot, 4);
    assume_equal(in.dims(slot)[kRowAxis], in.contents(2).value_or(Dims(1)).front());
  }
  return {in.like(0)};
}

void RequireFullCache::evaluate(Inputs in, Outputs out) {
  const std::int64_t longest = in[2].values<std::int64_t>().front();
  for (const std::int64_t offset : in[1].values<std::int64_t>()) assume_equal(offset, longest);
  for (std::size_t slot = kFirstCache; slot < in.size(); ++slot)
    assume_equal(in[slot].shape()[kRowAxis], longest);
  out[0].copy_from(in[0]);
}

}  // namespace ingot
