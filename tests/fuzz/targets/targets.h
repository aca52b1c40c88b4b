// The fuzz targets. Each hands any bytes to one of Ingot's readers, and uses what it has read.
//
// The fuzzer and the tests of its findings both call these.
#pragma once

#include "tests/fuzz/targets/trial.h"

namespace ingot::fuzz {

/// Imports the model and runs it, on the reference kernels too. Then optimizes it, writes both
/// formats, loads the .ingot file and runs that.
void fuzz_onnx(const SharedBytes& input, Trial& trial);

/// Repairs the file's sizes and checksums, loads it, and runs it and its self-test.
void fuzz_ingot(const SharedBytes& input, Trial& trial);

/// These read the file, and then take it as the samples of several models.
void fuzz_npy(const SharedBytes& input, Trial& trial);
void fuzz_npz(const SharedBytes& input, Trial& trial);

void fuzz_labels(const SharedBytes& input, Trial& trial);

/// Quantizes `profiled_model` with the profile, in which kHashPlaceholder stands for its hash.
void fuzz_profile(const SharedBytes& input, Trial& trial);

inline constexpr std::string_view kHashPlaceholder = "HASH";

/// An ONNX file with a convolutional and a transformer part. Its input is f32[batch, 4, 4, 4].
const std::filesystem::path& profiled_model();

/// Runs the target of this name, as in "onnx", with little memory, and stops it between two nodes
/// after this much CPU time. Returns its refusals. An exception that leaves it is a finding.
std::vector<std::string> run_target(std::string_view name, std::string_view input,
                                    std::chrono::milliseconds time_limit);

}  // namespace ingot::fuzz
