// Asks all graphs that get the same samples whether rows may be taken apart.
#pragma once

#include "importer/samples/rows/independence.h"

namespace ingot {

/// Keeps pointers to the graphs. Remembers its answers, since a folder's files tend to be alike.
class RowJudge {
 public:
  /// `other` may be null.
  RowJudge(const Graph& graph, const Graph* other) : graph_(&graph), other_(other) {}

  /// The answer of `graph`, unless only the other has an obstacle.
  const RowAnswer& ask(RowQuestion question) {
    for (const std::string& input : question.cut) question.shapes.at(input).front() = 0;
    if (const auto known = answers_.find(question); known != answers_.end()) return known->second;
    RowAnswer answer = follow_rows(*graph_, question);
    if (answer.is_shown() && other_ != nullptr) {
      RowAnswer others = follow_rows(*other_, question);
      if (!others.is_shown()) answer = std::move(others);
    }
    return answers_[question] = std::move(answer);
  }

 private:
  const Graph* graph_;
  const Graph* other_;
  std::map<RowQuestion, RowAnswer> answers_;
};

}  // namespace ingot
