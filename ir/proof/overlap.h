// Whether two indices into one array can meet in different iterations.
//
// Each function gives a condition under which they cannot, or `never` if they have no form that keeps them apart. Only
// the conditions carry the proof. Which of them are worth testing at run time, and which are so unlikely to hold that
// the loop is better refused, is a matter of judgement that cannot make it unsound.
#pragma once

#include "ir/proof/terms.h"

namespace c0n::ir::proof {

class Overlap {
public:
  explicit Overlap(Terms& terms) : terms_(terms) {}

  // An element that is only read may also lie outside all that is written.
  Term apart(IndexId written, IndexId other, bool is_read);
  // The column in which the index stays, if that is what makes it an iteration's own.
  std::optional<Column> own_column(IndexId index);

private:
  Term windows_apart(const Range& written, const Range& other, bool is_read);
  Term windows_apart_by(Term slope, const Range& written, const Range& other, bool is_read);
  Term columns_apart(const Index& written, const Index& other, Term stride, bool is_read);
  Terms::List strides(const Index& written, const Index& other);
  Term hulls_apart(const Range& written, const Range& other);
  Term outside(const Range& written, Term fixed);
  bool grows(Term room) const;
  bool never_shrinks(Term room) const;

  Terms& terms_;
};

}  // namespace c0n::ir::proof
