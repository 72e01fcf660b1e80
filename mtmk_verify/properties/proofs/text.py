"""Terms and proofs, for reading."""

from mtmk_verify.properties.proofs.logic.problems import Step
from mtmk_verify.properties.proofs.logic.terms import Monomial, Node, Term, role_of

LONGEST = 110  # characters in a formula
_SIGNS = {"ge": "≥", "gt": ">", "eq": "=", "ne": "≠"}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LETTERS = "ijklmpqrst"


class _Writer:
    def __init__(self) -> None:
        self.indices: dict[Node, str] = {}

    def index(self, i: Node) -> str:
        if role_of(i) == "at":
            return str(i.args[2])
        return self.indices.setdefault(i, _LETTERS[len(self.indices) % len(_LETTERS)])

    def term(self, p: Term) -> str:
        text = ""
        for m, c in sorted(p.items, key=lambda item: (item[1] < 0, not item[0])):
            if len(text) > LONGEST:
                text += " …"
                break
            factors = [str(abs(c))] * (abs(c) != 1 or not m) + self.factors(m)
            text += (" − " if c < 0 else " + ") + "·".join(factors)
        return "0" if not text else text[3:] if text[1] == "+" else "−" + text[3:]

    def factors(self, m: Monomial) -> list[str]:
        written = []
        for atom, e in m:
            text = (
                f"({self.node(atom)})"
                if atom.kind in ("sum", "sup") and (e != 1 or len(m) > 1)
                else self.node(atom)
            )
            if atom.kind == "exp":
                written.append(f"exp({self.term(atom.args[0] * e)})")
            elif e * 2 == 1:
                written.append(f"√{text}")
            else:
                written.append(
                    text if e == 1 else f"{text}^({e})" if e % 1 else text + str(e).translate(_SUPERSCRIPTS)
                )
        return sorted(written, key=len)

    def node(self, node: Node) -> str:
        kind, args = node.kind, node.args
        if kind in _SIGNS:
            left = Term({m: c for m, c in args[0].items if c > 0})
            return f"{self.term(left)} {_SIGNS[kind]} {self.term(left - args[0])}"
        match kind:
            case "and" | "or":
                return f" {kind} ".join(f"({self.node(part)})" for part in args) or str(kind == "and").lower()
            case "var":
                return args[0].name.partition("#")[0] + (
                    f"[{','.join(map(self.index, args[1:]))}]" if args[1:] else ""
                )
            case "sum" | "sup":
                indices = "".join(map(self.index, args[1:]))
                return f"{'Σ' if kind == 'sum' else 'max'}_{indices} {self.term(args[0])}"
            case "group":
                return self.term(args[0]) if args[0].is_number else f"({self.term(args[0])})"
            case "abs":
                return f"|{self.term(args[0])}|"
            case "ind":
                return f"[{self.node(args[0])}]"
            case "delta":
                return f"[{' = '.join(map(self.index, args))}]"
            case "pi":
                return "π"
        return f"{kind}({', '.join(map(self.term, args))})"


def written(x: Term | Node) -> str:
    text = _Writer().term(x) if isinstance(x, Term) else _Writer().node(x)
    return text if len(text) <= 2 * LONGEST else text[: 2 * LONGEST] + " …"


def sentence(step: Step) -> str:
    return step.text.format(*map(written, step.parts))
