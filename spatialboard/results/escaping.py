"""A stranger's text, made safe to stand in Markdown, LaTeX and BibTeX."""

import re
import unicodedata

_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    **{mark: f"${mark}$" for mark in "<>|"},
    **{digit: f"$_{value}$" for value, digit in enumerate("₁₂₃", start=1)},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "–": "--",
    "κ": r"$\kappa$",
    "δ": r"$\delta$",
    "π": r"$\pi$",
    "≤": r"$\leq$",
    "°": r"$^\circ$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(mark, mark) for mark in unicodedata.normalize("NFC", text))


def bibtex_text(text: str) -> str:
    """BibTeX counts a brace even after a backslash, so one without its pair would end the entry."""
    braces = {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
    return "".join(braces.get(piece) or latex_text(piece) for piece in re.split("([{}])", text))


def markdown_text(text: str) -> str:
    """Entities, because Markdown dialects disagree on what a backslash escapes."""
    return re.sub(r"[\\`*_{}\[\]<>|&#!~^$:@=+]", lambda mark: f"&#{ord(mark[0])};", text)
