// A request of a kind whose payload and result are JSON. Slow to compile, like json.hpp.
#pragma once

#include <stdexcept>

#include "sluice/json.hpp"
#include "sluice/task.hpp"

namespace sluice {

// Throws unless the request succeeds.
template <class Answer, class Question>
Task<Answer> ask(Context& context, Executor& executor, const char* kind, Question question) {
  Request request = context.request(kind, Data::of_text(to_json(question)));
  const Result result = co_await submit(context, executor, std::move(request));
  if (!result.ok()) {
    throw std::runtime_error(fmt::format("{}: {}", kind, result.reason()));
  }
  co_return from_json<Answer>(result.data.text());
}

}  // namespace sluice
