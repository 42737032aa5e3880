#include "compiler/syntax.hpp"

#include <array>
#include <cstring>

#include "lexical.hpp"

namespace sluice::prog {
namespace {

struct Operator {
  std::string_view text;
  int precedence;
};

constexpr std::array<Operator, 4> kOperators{{{"||", 1}, {"==", 2}, {"!=", 2}, {"&", 3}}};

// Relies on the NUL that ends a std::string, so that no step checks for the end.
class DescriptionParser {
 public:
  DescriptionParser(Sources& sources, const DescriptionFile& file, SyntaxArena& arena)
      : sources_(sources),
        arena_(arena),
        at_(without_bom(file.text).data()),
        end_(file.text.data() + file.text.size()) {
    out_.file = &file;
  }

  FileSyntax parse() {
    for (skip_empty_lines(); at_ != end_; skip_empty_lines()) {
      statement();
      end_line();
    }
    for (Declaration& declaration : out_.declarations) {
      declaration.automatic = automatic_;
    }
    return std::move(out_);
  }

 private:
  void statement() {
    const std::string_view first = name("a declaration");
    if (first == "include") {
      out_.includes.push_back(header());
    } else if (first == "incdir") {
      out_.include_folders.push_back(header());
    } else if (first == "define") {
      const std::string_view defined = name("the name of a constant");
      out_.defines.emplace_back(defined, trim(rest_of_line()));
    } else if (first == "meta") {
      meta(term());
    } else {
      sources_.charge(first, sizeof(Declaration));
      out_.declarations.push_back(declaration(first));
    }
  }

  Declaration declaration(std::string_view first) {
    if (first == "resource") {
      return resource();
    }
    if (first == "type") {
      return type_definition();
    }
    if (accept('(')) {
      return call(first);
    }
    if (accept('=')) {
      return {.form = Declaration::Form::flags, .name = first, .values = terms()};
    }
    if (*at_ != '{' && *at_ != '[') {
      unexpected("'(', '{', '[' or '='");
    }
    return record({.name = first});
  }

  void meta(const Term& term) {
    if (term.is("arches")) {
      out_.for_target = std::ranges::any_of(term.args, [](const Term& architecture) {
        return architecture.form == Term::Form::string && architecture.bytes() == kArchitecture;
      });
    } else if (term.is("noextract")) {
      out_.extract = false;
    } else if (term.is("automatic")) {
      automatic_ = true;
    } else {
      sources_.fail(term.text, "unknown meta '{}'; use arches, noextract or automatic",
                    excerpt(term.text));
    }
  }

  Declaration resource() {
    Declaration out{.form = Declaration::Form::resource, .name = name("the resource's name")};
    expect('[');
    out.type = boxed_term();
    expect(']');
    out.values = accept(':') ? terms() : Terms();
    return out;
  }

  Declaration type_definition() {
    Declaration out{.form = Declaration::Form::alias, .name = name("the type's name")};
    out.parameters = enclosed('[', ']');
    if (*at_ == '{' || *at_ == '[') {
      return record(out);
    }
    out.type = boxed_term();
    return out;
  }

  Declaration call(std::string_view call_name) {
    Declaration out{.form = Declaration::Form::call, .name = call_name};
    fields_.clear();
    while (!accept(')')) {
      fields_.push_back({name("an argument's name"), term()});
      if (*at_ != ')' && !accept(',')) {
        unexpected("',' or ')'");
      }
    }
    out.fields = arena_.copy<FieldSyntax>(fields_);
    out.type = is_word_char(*at_) ? boxed_term() : nullptr;
    out.attributes = enclosed('(', ')');
    return out;
  }

  Declaration record(Declaration out) {
    const bool is_union = *at_++ == '[';
    out.form = is_union ? Declaration::Form::choice : Declaration::Form::structure;
    end_line();
    fields_.clear();
    for (skip_empty_lines(); !accept(is_union ? ']' : '}'); skip_empty_lines()) {
      fields_.push_back(
          {name(is_union ? "an option or ']'" : "a field or '}'"), term(), enclosed('(', ')')});
      end_line();
    }
    out.fields = arena_.copy<FieldSyntax>(fields_);
    out.attributes = enclosed('[', ']');
    return out;
  }

  Terms enclosed(char open, char close) {
    if (!accept(open)) {
      return {};
    }
    const Terms list = terms();
    expect(close);
    return list;
  }

  Terms terms() {
    const size_t start = pending_.size();
    do {
      pending_.push_back(term());
    } while (accept(','));
    return settle(start);
  }

  // Moves the terms that were gathered since `start` into the arena.
  Terms settle(size_t start) {
    const Terms list = arena_.copy(Terms(pending_).subspan(start));
    pending_.resize(start);
    return list;
  }

  const Term* boxed_term() {
    const Term single = term();
    return arena_.copy(Terms(&single, 1)).data();
  }

  Term term(int precedence = 0) {
    const unsigned depth = depth_;
    descend();
    Term left = operand();
    while (const Operator* op = operator_above(precedence)) {
      const std::string_view text = take(op->text.size());
      descend();
      const std::array operands{left, term(op->precedence)};
      left = {.form = Term::Form::operation, .text = text, .args = arena_.copy<Term>(operands)};
    }
    depth_ = depth;
    return left;
  }

  void descend() {
    if (++depth_ > kMaxTypeNesting) {
      sources_.fail(here(), "nested deeper than the limit of {}; give the inner part a name",
                    kMaxTypeNesting);
    }
  }

  const Operator* operator_above(int precedence) const {
    for (const Operator& op : kOperators) {
      if (*at_ == op.text[0] && op.precedence > precedence && here().starts_with(op.text)) {
        return &op;
      }
    }
    return nullptr;
  }

  Term operand() {
    if (accept('(')) {
      const Term inner = term();
      expect(')');
      return inner;
    }
    Term out = atom();
    const size_t start = pending_.size();
    while (accept(':')) {
      pending_.push_back(atom());
    }
    out.parts = settle(start);
    out.args = enclosed('[', ']');
    return out;
  }

  Term atom() {
    sources_.charge(here(), sizeof(Term));
    if (*at_ == '"' || *at_ == '`') {
      const std::string_view text = quoted(*at_);
      if (text[0] == '`' && !parse_hex_bytes(text.substr(1, text.size() - 2))) {
        sources_.fail(text, "bad hex string; write two hex digits for each byte");
      }
      return {Term::Form::string, text};
    }
    if (*at_ == '\'' && at_[1] != 0 && at_[2] == '\'') {
      const uint64_t letter = static_cast<unsigned char>(at_[1]);
      return {Term::Form::number, take(3), letter};
    }
    if (is_digit(*at_) || *at_ == '-') {
      return number();
    }
    return {Term::Form::name, name("a type or a value")};
  }

  Term number() {
    const bool negative = *at_ == '-';
    const std::string_view text = word(at_ + 1);
    const std::string_view digits = text.substr(negative ? 1 : 0);
    const auto value = digits.starts_with("0x") ? parse_number(digits) : parse_digits(digits, 10);
    if (!value) {
      sources_.fail(text, "bad number '{}'; write 64 bits in decimal, or in hex after 0x",
                    excerpt(text));
    }
    return {Term::Form::number, text, negative ? -*value : *value};
  }

  std::string_view header() {
    if (*at_ != '<' && *at_ != '"') {
      unexpected("a path in <>");
    }
    const std::string_view text = quoted(*at_ == '<' ? '>' : '"');
    return text.substr(1, text.size() - 2);
  }

  std::string_view quoted(char close) {
    const std::array<char, 3> stops{close, '\n', 0};
    const size_t length = 1 + std::strcspn(at_ + 1, stops.data());
    if (at_[length] != close) {
      sources_.fail(here(), "this string does not end on its line; add the closing {}", close);
    }
    return take(length + 1);
  }

  std::string_view name(const char* what) {
    if (!is_word_char(*at_) || is_digit(*at_)) {
      unexpected(what);
    }
    return word(at_);
  }

  std::string_view word(const char* from) {
    while (is_word_char(*from)) {
      ++from;
    }
    return take(from - at_);
  }

  std::string_view take(size_t length) {
    const std::string_view text(at_, length);
    for (at_ += length; is_blank(*at_);) {
      ++at_;
    }
    return text;
  }

  bool accept(char c) { return *at_ == c && !take(1).empty(); }

  void expect(char c) {
    if (!accept(c)) {
      unexpected(std::string{'\'', c, '\''});
    }
  }

  std::string_view rest_of_line() { return take(std::min(here().find('\n'), here().size())); }

  void end_line() {
    take(0);
    if (*at_ != '\n' && *at_ != '#' && at_ != end_) {
      unexpected("the end of the line");
    }
  }

  void skip_empty_lines() {
    for (take(0); *at_ == '\n' || *at_ == '#'; accept('\n')) {
      rest_of_line();
    }
  }

  std::string_view here() const { return {at_, end_}; }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    std::string_view rest = here();
    const std::string_view line = trim(take_until(rest, '\n'));
    sources_.fail(here(), "expected {}, but found {}", wanted,
                  at_ == end_    ? "the end of the file"
                  : line.empty() ? "the end of the line"
                                 : "'" + excerpt(line) + "'");
  }

  Sources& sources_;
  SyntaxArena& arena_;
  const char* at_;
  const char* end_;
  unsigned depth_ = 0;
  bool automatic_ = false;
  std::vector<Term> pending_;
  std::vector<FieldSyntax> fields_;
  FileSyntax out_;
};

}  // namespace

std::string Term::bytes() const {
  const std::string_view inside = text.substr(1, text.size() - 2);
  return text[0] == '`' ? *parse_hex_bytes(inside) : std::string(inside);
}

FileSyntax parse_description(Sources& sources, const DescriptionFile& file, SyntaxArena& arena) {
  return DescriptionParser(sources, file, arena).parse();
}

}  // namespace sluice::prog
