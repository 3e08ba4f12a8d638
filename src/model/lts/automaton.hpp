#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/lts/expression.hpp"
#include "model/specification.hpp"

namespace trawl::iolts {

/// An amount per resource.
using Basket = std::vector<Rational>;

/// Nothing if a resource would become negative.
[[nodiscard]] std::optional<Basket> changed(Basket basket, const Basket& change);

struct Exchange {
  std::string name;
  Basket change;
  std::uint32_t line = 0;
};

/// A transition system as it was written, state by state. It need have no resources, and no names for states.
struct Automaton {
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Label {
    std::string text;  ///< "?a", "!x", or in an `.aut` file anything else
    std::uint32_t line = 0;
  };
  /// What a transition asks of the basket, and does to it.
  struct Terms {
    std::optional<Expression> guard;
    Basket change;
  };
  struct Transition {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    std::uint32_t label = none;  ///< none for `tau`
    std::uint32_t terms = none;
    std::uint32_t line = 0;
  };
  struct Utility {
    Expression expression;
    std::uint32_t line = 0;
  };

  std::string file;
  std::string name = "lts";
  std::uint32_t initial = 0;
  /// Inputs and outputs are two alphabets, so a name may be in both.
  bool is_mealy = false;
  std::vector<std::string> state_names;
  std::vector<Label> labels;
  std::vector<Transition> transitions;  ///< by source, then in the order of the text
  std::vector<Terms> terms;

  std::vector<std::string> resources;
  Basket initial_basket;
  std::vector<Utility> utilities{Utility{}};          ///< the first is the default
  std::map<std::uint32_t, std::uint32_t> utility_in;  ///< from a state to an entry of `utilities`
  std::vector<Exchange> menu;

  void sort_transitions();
  [[nodiscard]] std::span<const Transition> leaving(std::uint32_t state) const;
  [[nodiscard]] std::string state_name(std::uint32_t state) const;
  /// Throws ArithmeticError, with the place in its message.
  [[nodiscard]] Rational utility(std::uint32_t state, const Basket& basket) const;
  /// The basket after an exchange, if the agent can pay for it and is strictly better off. Throws likewise.
  [[nodiscard]] std::optional<Basket> traded(std::uint32_t state, const Basket& basket,
                                             const Basket& change) const;
};

/// A state of an Automaton's Model.
struct Configuration {
  std::uint32_t state = 0;
  Basket basket;

  [[nodiscard]] static Configuration decode(StateView bytes);
  [[nodiscard]] State encode() const;
};

/// The configurations, with an edge per enabled transition and then per possible exchange. The initiator of
/// an exchange is the agent who offers it: 1 + its place in the menu. A transition's is 0.
[[nodiscard]] std::unique_ptr<Model> make_model(std::shared_ptr<const Automaton> automaton,
                                                std::vector<Expression> atoms = {}, bool coverage = false);

}  // namespace trawl::iolts
