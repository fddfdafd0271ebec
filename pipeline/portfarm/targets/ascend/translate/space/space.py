"""Terms over a range of variables."""

from collections.abc import Mapping
from dataclasses import dataclass

from portfarm.targets.ascend.translate.algebra.logic import both
from portfarm.targets.ascend.translate.algebra.rewrite import substitute
from portfarm.targets.ascend.translate.algebra.term import TRUE, Term


@dataclass(frozen=True)
class Space:
    """`terms`, for each value of `vars` where `guard` holds. The variables' extents are invariant."""

    vars: tuple[Term, ...]
    guard: Term
    terms: tuple[Term, ...]

    def having(self, values: Mapping[Term, Term], *added: Term, where: Term = TRUE) -> "Space":
        """With `values`, which are in terms of `added`, in place of some variables."""
        kept = tuple(var for var in self.vars if var not in values)
        terms = tuple(substitute(term, values) for term in self.terms)
        return Space(kept + added, both(substitute(self.guard, values), where), terms)

    def uses(self, var: Term) -> bool:
        return any(var in term.free for term in (self.guard, *self.terms))
