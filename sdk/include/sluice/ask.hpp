// Both ends of a request whose payload and result are text or JSON. Slow to compile, like json.hpp.
#pragma once

#include "sluice/json.hpp"
#include "sluice/task.hpp"

namespace sluice {

// Throws unless the request succeeds.
Task<std::string> ask_text(Context& context, Executor& executor, const char* kind,
                           std::string payload);

// The same with JSON. A question that is a std::string is sent as it is.
template <class Answer, class Question>
Task<Answer> ask(Context& context, Executor& executor, const char* kind, Question question) {
  std::string payload;
  if constexpr (std::is_same_v<Question, std::string>) {
    payload = std::move(question);
  } else {
    payload = to_json(question);
  }
  const Task<std::string> asking = ask_text(context, executor, kind, std::move(payload));
  const std::string answer = co_await asking;
  co_return from_json<Answer>(answer);
}

// What to finish such a request with.
template <class Answer>
Result json_result(const Answer& answer) {
  return Result::success(Data::of_text(to_json(answer)));
}

}  // namespace sluice
