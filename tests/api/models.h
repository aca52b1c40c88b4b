// Small .ingot files for the tests of the public interface. No internal type appears here.
#pragma once

#include <string>
#include <vector>

namespace ingot::test {

/// x: f32[rows, 2] gives "product" = x * [[1, 2], [3, 4]] and "sum" = x + offset. The input
/// "offset" defaults to [10, 20], the input "mode" is frozen, and the metadata has author = me.
std::string layer_file();

/// `layer_file` with a self-test that expects this "product" of x = [[1, 1]]. [[4, 6]] is right.
std::string self_tested_file(const std::vector<float>& product);

/// x: f32[1, 8, side, side] gives y, a 1x1 convolution to 8 channels whose weights are all 1.
std::string convolution_file();

/// See `idle_loop`.
std::string loop_file();

/// x: f32[n] gives y through one node of the example plugin's "com.example.Positives".
std::string positives_file();

/// x: f32[1, tokens] is appended to the cache "past_key_values.0", which gives "present.0" and the
/// sum of all tokens as "total".
std::string cache_file();

/// x: f32 of any rank gives the sequence "items" and the tensor "same".
std::string sequence_file();

}  // namespace ingot::test
