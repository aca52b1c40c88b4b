#include "ir/custom_operator.h"

#include <utility>

namespace ingot {
namespace {

template <class Work>
auto run_users_code(const Work& work) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& failure) {
    invalid("{}", printable(failure.what()));
  }
}

Signature signature_of(const CustomOperator& definition) {
  return {.inputs = definition.inputs,
          .outputs = definition.outputs,
          .traits = Trait::Opaque | Trait::AnyRank};
}

class CustomBehavior final : public Operator::Behavior {
 public:
  CustomBehavior(std::shared_ptr<const CustomOperator> definition, Attributes attributes)
      : definition_(std::move(definition)),
        signature_(signature_of(*definition_)),
        attributes_(std::move(attributes)) {}

  std::string_view name() const override { return definition_->name; }
  const Signature& signature() const override { return signature_; }
  Attributes attributes() const override { return attributes_; }

  const void* get(const std::type_info& type) const override {
    return type == typeid(CustomOperator) ? definition_.get() : nullptr;
  }

  Types infer(const Operands& in) const override {
    Types types = run_users_code([&] { return definition_->infer(attributes_, in); });
    require(types.size() >= in.output_count(), "its shape rule gives {}, but the node has {}",
            counted(types.size(), "output"), in.output_count());
    for (Type& type : types) {
      require(type.is_tensor() && kAllTypes.contains(type.element),
              "its shape rule gives {}, which is no tensor type", type);
      // A rule that returns an input's type does not mean that the elements stay the same.
      type.contents.reset();
    }
    return types;
  }

  /// The nodes that follow trust the shape rule, so the user's code is held to it.
  void evaluate(Inputs in, Outputs out) const override {
    const Types types = infer_exactly(in, out.size());
    const auto require_promised = [&](std::size_t i) {
      require(types[i].admits(out[i]), "output {} is {}, but its shape rule gives {}", i, out[i],
              types[i]);
    };
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (out.is_allocated(i)) {
        require_promised(i);
      } else if (const std::optional<Extents> extents = types[i].extents()) {
        out.set(i, Tensor::uninitialized(types[i].element, *extents));
      }
    }
    run_users_code([&] { definition_->evaluate(attributes_, in, out); });
    for (std::size_t i = 0; i < out.size(); ++i) {
      require(out.is_allocated(i), "its kernel did not set output {}", i);
      require_promised(i);
    }
  }

 private:
  Types infer_exactly(Inputs in, std::size_t output_count) const {
    Types types(in.size());
    std::vector<Operand> operands(in.size());
    for (std::size_t i = 0; i < in.size(); ++i) {
      if (!in.has(i)) continue;
      types[i] = Type::of(in[i]);
      operands[i] = {&types[i], &in[i]};
    }
    return infer(Operands(std::move(operands), output_count));
  }

  std::shared_ptr<const CustomOperator> definition_;
  Signature signature_;
  Attributes attributes_;
};

}  // namespace

void add_custom_operator(Registry& registry, CustomOperator definition) {
  require(!definition.name.empty() && definition.infer && definition.evaluate,
          "the custom operator {} needs a name, a shape rule and a kernel", quote(definition.name));
  const auto shared = std::make_shared<const CustomOperator>(std::move(definition));
  const auto make = [shared](AttributeReader& attributes) {
    return Operator(
        std::make_shared<const CustomBehavior>(shared, std::exchange(attributes.remaining(), {})));
  };
  registry.add({shared->name, signature_of(*shared), make, /*is_custom=*/true});
}

bool is_custom(const Operator& op) { return op.is<CustomOperator>(); }

}  // namespace ingot
