"""The blocks as plain loops, with no tiles and no cores."""

from collections.abc import Mapping, Sequence

from portfarm.targets.ascend.translate.algebra.bounds import bound
from portfarm.targets.ascend.translate.algebra.data import Tensor
from portfarm.targets.ascend.translate.algebra.folds import identity
from portfarm.targets.ascend.translate.algebra.logic import both, conjuncts
from portfarm.targets.ascend.translate.algebra.rewrite import substitute
from portfarm.targets.ascend.translate.algebra.term import ZERO, Term
from portfarm.targets.ascend.translate.emit.code import comment, support
from portfarm.targets.ascend.translate.emit.host import Host, narrowed, stored_as, widened
from portfarm.targets.ascend.translate.emit.scalars import TYPES
from portfarm.targets.ascend.translate.plan.cases import certain, reads
from portfarm.targets.ascend.translate.plan.loops import loops
from portfarm.targets.ascend.translate.result import Kernel
from portfarm.targets.ascend.translate.space.blocks import Block, Store


class _Plain(Host):
    def _element(self, tensor: Tensor, offset: Term) -> str:
        return f"reinterpret_cast<{stored_as(tensor.element)}*>({self.pointer(tensor.pointer)})[{self.text(offset)}]"

    def special(self, term: Term) -> str | None:
        if term.op == "load":
            return widened(term.data.element, self._element(term.data, term.args[0]))
        return self._reduced(term) if term.op == "reduce" else super().special(term)

    def _reduced(self, term: Term) -> str:
        body, guard, *over = term.args
        self._ahead([body], frozenset(over))
        name = self.code.names.numbered("total")
        exact = term.kind == "float" and term.data == "add"
        start = self.text(identity(term.data, term.kind))
        self.code.line(f"{'double' if exact else TYPES[term.kind]} {name} = {start};")
        when, nest = loops(over, guard)
        with self.where(when), self.within(nest):
            self.code.line(self.folded(term.data, term.kind, name, self.text(body)))
        self.code.known[term] = f"static_cast<float>({name})" if exact else name
        return self.code.known[term]

    def _ahead(self, terms: Sequence[Term], inner: frozenset[Term]) -> None:
        """Works out, before the loops over `inner`, the reductions that do not depend on them."""
        sure = frozenset().union(*map(certain, terms))
        for term in reads(*terms):
            if term.op == "reduce" and term in sure and not term.free & inner:
                self.text(term)

    def _store(self, store: Store) -> None:
        element, place = store.tensor.element, self._element(store.tensor, store.offset)
        value = store.value.args[0] if store.value.op == "round" and store.value.data == element else store.value
        if not store.fold:
            self.code.line(f"stores.Later(&{place}, {narrowed(element, self.text(value))});")
            return
        name = self.declare(element.kind, widened(element, place))
        self.code.line(self.folded(store.fold, element.kind, name, self.text(value)))
        self.code.line(f"{place} = {narrowed(element, name)};")

    def run(self, block: Block) -> None:
        values = [store.value for store in block.stores]
        rows = frozenset().union(*(term.free for term in reads(*values) if term.op == "reduce"))
        inner = [var for var in block.vars if var not in rows]
        falling = (part for part in conjuncts(block.guard) if all(_is_upper(part, var) for var in part.free - rows))
        begins = both(*(substitute(part, dict.fromkeys(inner, ZERO)) for part in falling if not reads(part)))
        when, outer = loops([var for var in block.vars if var in rows], begins)
        with self.code.block(""), self.where(when), self.within(outer):
            when, nest = loops(inner, block.guard)
            with self.where(both(*set(conjuncts(when)) - set(conjuncts(begins)))):
                self._ahead(values, frozenset(inner))
                with self.within(nest):
                    for store in block.stores:
                        self._store(store)


def _is_upper(condition: Term, var: Term) -> bool:
    found = bound(condition, var)
    return found is not None and found.upper


def reference(kernel: Kernel, blocks: Sequence[Block], conditions: Mapping[Term, str]) -> str:
    plain = _Plain()
    plain.check(conditions)
    if any(not store.fold for block in blocks for store in block.stores):
        plain.code.line("Stores stores;")
    for block in blocks:
        plain.run(block)
    return f"""{comment(f"{kernel.signature}, from {kernel.file}:{kernel.line}, as plain loops.")}
#include <math.h>
#include <stdint.h>
#include <string.h>

#include <vector>

namespace {{

{support("both.h", plain.body).replace("EITHER ", "inline ")}{support("host.h", plain.body)}}}  // namespace

// It gets what cudaLaunchKernel would, with pointers to the host's memory. It returns null, or why it has no answer.
extern "C" const char* reference_{kernel.name}(const uint32_t grid[3], const uint32_t block[3], void** arguments) {{
  (void)grid, (void)block, (void)arguments;
{plain.body}  return nullptr;
}}
"""
