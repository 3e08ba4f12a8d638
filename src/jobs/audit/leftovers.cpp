#include "jobs/audit/leftovers.hpp"

#include "model/wrapper.hpp"

namespace trawl::audit {

class Leftovers::Watched : public WrappingModel {
 public:
  Watched(std::unique_ptr<Model> model, Leftovers& found) : WrappingModel(std::move(model)), found_(found) {}
  std::unique_ptr<Stepper> stepper() const override { return std::make_unique<Watching>(inner(), found_); }

 private:
  class Watching : public WrappingStepper {
   public:
    Watching(const Model& model, Leftovers& found)
        : WrappingStepper(model.stepper()), describer_(model.describer()), found_(found) {}

    Expansion expand(StateView state, Successors& out) override {
      const Expansion expansion = inner().expand(state, out);
      if (expansion != Expansion::proper_end && expansion != Expansion::deadlock) return expansion;
      for (const Variable& variable : describer_->variables(state)) {
        if (variable.messages == 0) continue;
        const std::lock_guard lock(found_.mutex_);
        found_.names_.insert(variable.name);
      }
      return expansion;
    }

   private:
    std::unique_ptr<Describer> describer_;
    Leftovers& found_;
  };

  Leftovers& found_;
};

std::unique_ptr<Model> Leftovers::watch(std::unique_ptr<Model> model) {
  return std::make_unique<Watched>(std::move(model), *this);
}

std::string Leftovers::channels(engine::Exchange& exchange) {
  engine::Bytes mine;
  for (const std::string& name : names_) engine::Packer(mine).put_bytes(std::as_bytes(std::span(name)));
  for (const engine::Bytes& message : exchange.all_gather(mine))
    for (engine::Unpacker in(message); !in.done();) {
      const engine::ByteView name = in.get_bytes();
      names_.emplace(reinterpret_cast<const char*>(name.data()), name.size());
    }
  std::string list;
  for (const std::string& name : names_) list += (list.empty() ? "" : ", ") + name;
  return list;
}

}  // namespace trawl::audit
