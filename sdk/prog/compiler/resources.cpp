#include <utility>

#include "compiler/analysis.hpp"
#include "sluice/prog/edit.hpp"

namespace sluice::prog {
namespace {

// Adds a resource to one of a call's lists only once.
class ResourceLister {
 public:
  ResourceLister(std::vector<const Resource*> Syscall::* list, size_t resource_count)
      : list_(list), latest_(resource_count) {}

  void add(Syscall& call, const Resource& resource) {
    if (std::exchange(latest_[resource.id], &call) != &call) {
      (call.*list_).push_back(&resource);
    }
  }

 private:
  std::vector<const Resource*> Syscall::* list_;
  std::vector<const Syscall*> latest_;  // By Resource::id: the last call that listed it.
};

// Visits all that a call can reach, once for each way in which it can be reached.
class CallSurvey {
 public:
  explicit CallSurvey(const Target::Contents& contents)
      : marks_(contents.types.size()),
        inputs_(&Syscall::inputs, contents.resources.size()),
        outputs_(&Syscall::outputs, contents.resources.size()) {}

  // Returns the steps that it took.
  size_t run(Syscall& call) {
    size_t steps = 0;
    if (call.result != nullptr) {
      pending_.push_back({call.result, Dir::out});
    }
    push_fields(call.arguments, {});
    while (!pending_.empty()) {
      const Visit visit = pending_.back();
      pending_.pop_back();
      if (visit.type->fields.empty() || first_time(visit, call)) {
        inspect(visit, call);
        steps += 1 + visit.type->fields.size();
      }
    }
    return steps;
  }

 private:
  struct Visit {
    const Type* type = nullptr;
    Dir dir = Dir::in;
    bool optional = false;
    bool in_union = false;
  };

  struct Mark {
    const Syscall* call = nullptr;
    uint16_t ways = 0;
  };

  bool first_time(const Visit& visit, const Syscall& call) {
    Mark& mark = marks_[visit.type->id];
    const unsigned before = mark.call == &call ? mark.ways : 0;
    const unsigned way = static_cast<unsigned>(visit.dir) * 4 + visit.optional * 2 + visit.in_union;
    mark = {&call, static_cast<uint16_t>(before | 1U << way)};
    return mark.ways != before;
  }

  void inspect(Visit visit, Syscall& call) {
    const Type& type = *visit.type;
    visit.optional |= type.optional;
    visit.in_union |= type.kind == Kind::choice;
    call.has_conditions |= type.conditional;
    call.has_checksums |= type.kind == Kind::checksum;
    if (type.kind == Kind::resource && !visit.optional) {
      if (visit.dir != Dir::out) {
        inputs_.add(call, *type.resource);
      }
      // One option of many is no dependable source.
      if (visit.dir != Dir::in && !visit.in_union) {
        outputs_.add(call, *type.resource);
      }
    }
    if (type.element != nullptr) {
      const Dir dir = type.kind == Kind::pointer ? type.element_dir : visit.dir;
      pending_.push_back({type.element, dir, visit.optional, visit.in_union});
    }
    push_fields(type.fields, visit);
  }

  void push_fields(const std::vector<Field>& fields, const Visit& outer) {
    for (size_t i = fields.size(); i-- > 0;) {
      if (fields[i].type->kind >= Kind::checksum) {
        pending_.push_back(
            {fields[i].type, dir_of(fields[i], outer.dir), outer.optional, outer.in_union});
      }
    }
  }

  std::vector<Mark> marks_;
  ResourceLister inputs_;
  ResourceLister outputs_;
  std::vector<Visit> pending_;
};

}  // namespace

void link_resources(Sources& sources, Target::Contents& contents) {
  CallSurvey survey(contents);
  for (Syscall& call : contents.calls) {
    sources.charge(call.name, survey.run(call));
    if (call.attributes.disabled || call.attributes.no_generate) {
      continue;
    }
    for (const Resource* output : call.outputs) {
      for (const Resource* kind : output->chain) {
        auto& constructors = contents.resources[kind->id].constructors;
        if (constructors.empty() || constructors.back() != &call) {
          constructors.push_back(&call);
        }
      }
    }
  }
}

}  // namespace sluice::prog
