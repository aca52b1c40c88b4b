// The shape rule of the elementwise operators, and their meaning for tracked contents.
#pragma once

#include "ir/operands.h"

namespace ingot {

/// Gives an element of the output from one of each input, or an unknown Dim.
using ContentRule = std::function<Dim(const Dims&)>;

/// Unknown where the rule overflows or divides by zero, which is left to `evaluate`.
Dim apply_rule(const ContentRule& rule, const Dims& arguments);

/// The type of an output to which all inputs broadcast. Copes with unknown ranks.
Type broadcast_type(const Operands& in, ElementType element, const ContentRule& rule = {});

/// These give an unknown Dim where the answer is not certain. A truth is 0 or 1.
namespace symbolic {

Dim less(const Dim& a, const Dim& b);
Dim equal(const Dim& a, const Dim& b);
Dim negation(const Dim& truth);
Dim conjunction(const Dim& a, const Dim& b);

/// Rounds towards zero.
Dim quotient(const Dim& a, const Dim& b);

}  // namespace symbolic
}  // namespace ingot
