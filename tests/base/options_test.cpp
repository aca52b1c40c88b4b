#include "base/common_options.h"
#include "tests/support/tensors.h"

namespace ingot::test {
namespace {

enum class Colour { Red, Green };

constexpr auto names_of(Colour /*colour*/) {
  return std::to_array<std::string_view>({"red", "green"});
}

struct Request {
  std::string file = option(file, "file", "", "A file");
  bool is_loud = option(is_loud, "--be-loud", "", "Shout", {}, true);
  int count = option(count, "-n,--count", "N", "How many", {.range = {{1, 9}}}, 3);
  std::set<Colour> colours = option(colours, "--colour", "NAME,...", "Paint", {"LOOKS"});
  std::map<std::string, double> limits =
      option(limits, "--limit", "NAME=X", "Bound", {.is_keyword = false});
};

Given list(Given::List items) { return {std::move(items)}; }
Given text(const char* text) { return {std::string(text)}; }

TEST(Options, AreListedInTheOrderOfTheirFields) {
  EXPECT_EQ(Declared<Request>().options.describe(),
            "file\t\tA file\t\tfile\tstr\n"
            "--be-loud\t\tShout\t\tbe_loud\tbool\n"
            "-n,--count\tN\tHow many\t\tcount\tint\n"
            "--colour\tNAME,...\tPaint\tLOOKS\tcolour\t"
            "Literal[\"red\", \"green\"] | Iterable[Literal[\"red\", \"green\"]]\n"
            "--limit\tNAME=X\tBound\t\t\tMapping[str, float]\n");
}

TEST(Options, ARequestThatIsMadeLaterOnlyGetsItsDefaults) {
  const Declared<Request> declared;
  const Request plain;
  EXPECT_EQ(declared.options.all().size(), 5U);
  EXPECT_TRUE(plain.is_loud);
  EXPECT_EQ(plain.count, 3);
}

TEST(Options, TextAndTypedValuesMeanTheSame) {
  using Arguments = std::map<std::string, Given>;
  const Arguments typed{{"be_loud", {false}},
                        {"count", {std::int64_t{7}}},
                        {"colour", list({text("green"), text("red")})},
                        {"limit", list({{0.5, "a=b"}})}};
  const Arguments written{{"be-loud", text("false")},
                          {"count", text("7")},
                          {"colour", text("green,red")},
                          {"limit", text("a=b=0.5")}};
  for (const Arguments& arguments : {typed, written}) {
    Declared<Request> declared;
    for (const auto& [name, value] : arguments) declared.options.find(name)->set(value);
    EXPECT_FALSE(declared.fields.is_loud);
    EXPECT_EQ(declared.fields.count, 7);
    EXPECT_EQ(declared.fields.colours, (std::set{Colour::Red, Colour::Green}));
    EXPECT_EQ(declared.fields.limits, (std::map<std::string, double>{{"a=b", 0.5}}));
  }
}

TEST(Options, ABadValueIsRefusedByItsFlag) {
  const std::vector<std::tuple<std::string, Given, std::string>> cases{
      {"count", text("10"), "--count: 10 is not from 1 to 9"},
      {"count", {2.5}, "--count: '2.5' is not a whole number"},
      {"count", list({text("1"), text("2")}), "it takes one value, but got 2"},
      {"file", text(""), "file: the value is empty"},
      {"colour", text("blue"), "one of red, green, but is 'blue'"},
      {"limit", text("3"), "a name, '=' and a value"},
      {"limit", list({text("a=1"), text("a=2")}), "it names 'a' twice"},
      {"time_limit", {-1.0}, "--time-limit: it takes a positive number"},
      {"max_memory", text("3 apples"), "a size such as 500MB"}};
  for (const auto& [name, value, message] : cases) {
    Declared<Arguments<Request>> declared;
    EXPECT_TRUE(
        raises(ErrorKind::Invalid, message, [&] { declared.options.find(name)->set(value); }));
  }
}

}  // namespace
}  // namespace ingot::test
