#include "importer/samples/data_source.h"

namespace ingot {

DataSource OptionType<DataSource>::read(const Given& given) {
  if (!std::holds_alternative<Given::List>(given.value)) return {given.text()};
  DataSource source;
  for (const Given& batch : given.items()) {
    ArraysInMemory& held = source.batches.emplace_back(batch.name());
    for (const Given& array : batch.items()) {
      if (std::holds_alternative<Given::List>(batch.value)) held.keys.push_back(array.name());
      held.arrays.push_back(std::any_cast<Tensor>(std::get<std::any>(array.value)));
    }
  }
  return source;
}

}  // namespace ingot
