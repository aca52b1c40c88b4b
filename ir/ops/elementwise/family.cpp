#include "ir/ops/elementwise/activations.h"
#include "ir/ops/elementwise/binary.h"
#include "ir/ops/elementwise/unary.h"
#include "ir/ops/elementwise/variadic.h"
#include "ir/ops/elementwise/where.h"
#include "ir/ops/families.h"
#include "ir/registry.h"

namespace ingot {

void add_elementwise_operators(Registry& registry) {
  registry.add<Add, Sub, Mul, Div, Pow, Equal, Less, LessOrEqual, Greater, GreaterOrEqual, And, Or,
               Xor, BitwiseAnd, BitwiseOr, BitwiseXor, Mod, BitShift, PRelu>();
  registry.add<Sum, Mean, Min, Max, Where>();
  registry.add<Abs, Neg, Sign, Ceil, Floor, Round, Reciprocal, Sqrt, Exp, Log, Erf, Sin, Cos, Tan,
               Asin, Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh, Not, BitwiseNot, IsNaN, IsInf>();
  registry.add<Relu, Sigmoid, Tanh, HardSwish, Mish, Clip, LeakyRelu, Elu, HardSigmoid, Swish, Gelu,
               Selu, Celu, Softplus, Softsign, ThresholdedRelu, Shrink>();
}

}  // namespace ingot
