#include "cli/testing_options.hpp"

namespace trawl::cli {

Option& declare_optional_number(Arguments& arguments, std::string option, std::optional<std::uint64_t>& value,
                                std::string help, std::uint64_t least) {
  return arguments.custom(std::move(option), "N", std::move(help), [&value, least](const std::string& text) {
    value = Arguments::read_number(text, least, UINT64_MAX);
  });
}

void declare_events(Arguments& arguments, suite::ObserveOptions& observe) {
  arguments.group("Events");
  arguments.texts("--observe", "WHAT", observe.observe,
                  "print[=REGEX] (the default), chan=GLOB or change=VAR");
  arguments.texts("--hide", "REGEX", observe.hide, "Drop these events");
  arguments.texts("--input", "REGEX", observe.input, "These events are stimuli");
  arguments.texts("--output", "REGEX", observe.output, "These unmarked labels of an .aut file are outputs");
  arguments.number("--max-closure", observe.max_closure, "Give up past so many states after one trace", 1,
                   UINT32_MAX / 2);
}

void declare_error_tolerance(Arguments& arguments, suite::ObserveOptions& observe) {
  arguments.choice("--errors", observe.tolerate_errors, {{"refuse", false}, {"ignore", true}},
                   "What to do about failing assertions and run-time errors");
}

}  // namespace trawl::cli
