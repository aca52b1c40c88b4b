#include "base/staged_output.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "base/temporaries.h"

namespace ingot {
namespace {

namespace fs = std::filesystem;

struct Move {
  fs::path from;
  fs::path to;
};

void plan_merge(const fs::path& source, const fs::path& target, std::vector<Move>& moves) {
  for (const fs::directory_entry& entry : fs::directory_iterator(source)) {
    const fs::path to = target / entry.path().filename();
    const fs::file_status old = fs::status(to);
    if (fs::exists(old) && old.type() != entry.status().type()) {
      fail_to_write(to, entry.is_directory() ? "it exists and is not a folder"
                                             : "it exists and is not a regular file");
    }
    if (fs::is_directory(old)) {
      plan_merge(entry, to, moves);
    } else {
      moves.push_back({entry, to});
    }
  }
}

}  // namespace

StagedOutput::StagedOutput(const fs::path& target)
    : StagedOutput(target.parent_path(), target.filename()) {}

StagedOutput StagedOutput::for_folder(const fs::path& target) {
  const fs::path place = fs::weakly_canonical(fs::absolute(target));
  fs::path home = place;
  while (!fs::exists(home)) home = home.parent_path();
  if (!fs::is_directory(home)) fail_to_write(target, quote(home.string()) + " is not a folder");
  return {home, place == home ? fs::path() : place.lexically_relative(home)};
}

StagedOutput::StagedOutput(fs::path home, fs::path below_home)
    : home_(std::move(home)), below_home_(std::move(below_home)) {
  std::string pattern = home_ / formatted("{}XXXXXX", kTemporaryPrefix);
  const Temporaries temporaries;
  if (::mkdtemp(pattern.data()) == nullptr) {
    const std::string cause = std::generic_category().message(errno);
    fail_to_write(home_ / below_home_, cause);
  }
  folder_ = pattern;
  temporaries.add(folder_);
}

StagedOutput::~StagedOutput() {
  const Temporaries temporaries;
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  temporaries.forget(folder_);
}

std::uintmax_t StagedOutput::bytes() const {
  std::uintmax_t total = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_)) total += file.file_size();
  return total;
}

void StagedOutput::require_room() const {
  std::vector<Move> moves;
  plan_merge(folder_, home_, moves);
}

void StagedOutput::commit() const {
  const Temporaries defers_interruptions;
  std::vector<Move> moves;
  plan_merge(folder_, home_, moves);
  std::ranges::partition(moves, [&](const Move& move) { return move.from != path(); });
  // Freeing a large file takes long, and a kill meanwhile would leave new weights beside an old
  // model. A second name puts that off until all have moved.
  for (std::size_t i = 0; moves.size() > 1 && i < moves.size(); ++i) {
    std::error_code ignored;
    fs::create_hard_link(moves[i].to, folder_ / formatted("{}{}", kTemporaryPrefix, i), ignored);
  }
  for (const Move& move : moves) move_into_place(move.from, move.to);
}

}  // namespace ingot
