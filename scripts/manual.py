#!/usr/bin/env python3
"""Writes the manual's generated pages, or checks the whole manual."""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
HEADERS = ROOT / "include/krait"
NOTE = "<!-- Written by scripts/manual.py. Change its source, not this page. -->"
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"  # Up to three deep.


def page(title: str, parts: list[str]) -> str:
    return "\n\n".join(part for part in [NOTE, f"# {title}", *parts] if part) + "\n"


def anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def prose(text: str) -> str:
    """Plain text as Markdown, with options and headers marked as code."""
    return re.sub(r"(?<![\w-])-[a-z][\w*]+|<[\w/.]+>", r"`\g<0>`", text).replace("|", r"\|")


def options_page(krait: str) -> str:
    text = subprocess.run([krait, "-help"], stdout=subprocess.PIPE, text=True, check=True).stdout
    text = re.sub(r"(?m)^  -backend .*", "  -backend cpu|cuda", text)  # The page is the same for every build.
    parts = [
        "What `krait -help` lists. N is an integer, X a real number, and an option with no value is a flag.\n"
        "[Solving](solving.md#options) has the syntax, the prefixes, and which source wins."
    ]
    for section in text[text.index("\nThe command\n") :].strip().split("\n\n"):
        first, *entries = section.split("\n  -")
        heading, _, inner = first.partition(", whose own solvers ")
        rows = ["| Option | Meaning | Default |", "|---|---|---|"] if entries else []
        for entry in entries:
            syntax, _, description = entry.partition("\n")
            meaning, _, default = " ".join(description.split()).partition("Default: ")
            syntax = syntax.replace("|", r"\|")
            rows.append(f"| `-{syntax}` | {prose(meaning.strip())} | {prose(default.removesuffix('.'))} |")
        parts += [f"## {prose(heading)}", prose(f"Its own solvers {inner}.") if inner else "", "\n".join(rows)]
    return page("Options", parts)


def petsc_names_page() -> str:
    table = (
        (ROOT / "src/core/petsc_names.cpp").read_text("utf-8").partition("petsc_names[] = {")[2].partition("\n};")[0]
    )
    table = re.sub(r'"\s+"', "", table)  # Long strings are split over lines.
    rows = ["| PETSc | In Krait |", "|---|---|"]
    for options, values, advice in re.findall(r'\{"(.*?)",\s+"(.*?)",\s+"(.*?)"\}', table):
        names = ", ".join(f"`{name}`" for name in values.split("|")) if values else ""
        flags = ", ".join(f"`-{name}`" for name in options.split("|"))
        rows.append(f"| {flags} {names} | {prose(advice[0].upper() + advice[1:])} |")
    about = "Options of PETSc's that Krait does not have. Its errors and warnings give the same advice."
    return page("PETSc's other options", [about, "\n".join(rows)])


def split_comment(source: str) -> tuple[str, str]:
    """The // comment at the top, as prose, and the rest."""
    rest = re.sub(r"\A(//( .*)?\n)+", "", source)
    return prose(re.sub(r"(?m)^// ?", "", source.removesuffix(rest)).strip()), rest


def code_block(language: str, code: str) -> str:
    code = re.sub(r"\n{3,}", "\n\n", code).strip()
    return f"```{language}\n{code}\n```" if code else ""


def public_declarations(source: str) -> str:
    for pattern, replacement in [
        (r"^(#.*|namespace krait \{|\}  // namespace krait)\n", ""),
        (rf"^namespace detail {BRACES}.*\n", ""),
        (r"\n+ (private|protected):\n(?s:.*?)^\};", "\n};"),
        (rf"(\)(?: const)?(?: noexcept)?)(?:\s+: [^{{;]*)? {BRACES}", r"\1;"),  # Initialisers and bodies.
        (r"@\w+@", "/* as built */"),
    ]:
        source = re.sub(pattern, replacement, source, flags=re.M)
    return source


def cpp_page() -> str:
    headers = {path.name: path for path in HEADERS.glob("*.hpp")} | {"build.hpp": ROOT / "cmake/build.hpp.in"}
    names = sorted(headers, key=lambda name: (name != "krait.hpp", name))
    parts = [
        "The public declarations of each header in `<krait/...>`, all in namespace `krait`.",
        ", ".join(f"[{name}](#{anchor(name)})" for name in names),
    ]
    for name in names:
        comment, source = split_comment(headers[name].read_text("utf-8"))
        parts += [f"## {name}", comment, code_block("cpp", public_declarations(source))]
    return page("C++ reference", parts)


def c_page() -> str:
    comment, source = split_comment((HEADERS / "krait.h").read_text("utf-8"))
    source = re.sub(r"(?ms)^#ifdef __cplusplus\n.*?^#endif\n", "", source)
    source = re.sub(r"(?m)^(#(if|endif|include).*|#define \w+|// (NOLINT|clang-format).*)\n", "", source)
    handles, *sections = re.split(r"(?m)^(?<!.\n)(?=// )", source)  # A // comment after a blank line starts a section.
    parts = ["The declarations of `<krait/krait.h>`. The [page on C](c.md) shows them in use.", comment]
    parts.append(code_block("c", handles))
    for section in sections:
        comment, code = split_comment(section)
        heading, _, rest = comment.partition(".")
        parts += [f"## {heading}", rest.strip(), code_block("c", code)]
    return page("C reference", parts)


def anchors(path: Path) -> set[str]:
    names = [anchor(title) for title in re.findall(r"(?m)^#+ (.*)", FENCE.sub("", path.read_text("utf-8")))]
    return {f"{name}-{names[:at].count(name)}" if name in names[:at] else name for at, name in enumerate(names)}


def broken_links(path: Path) -> Iterator[str]:
    text = re.sub(r"`[^`\n]*`", "", FENCE.sub("", path.read_text("utf-8")))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", text):
        name, _, fragment = link.partition("#")
        target = path.parent / name if name else path
        if not target.exists() or (fragment and target.suffix == ".md" and fragment not in anchors(target)):
            yield f"the link {link} leads nowhere"


def unindented(code: str) -> str:
    return "\n" + "".join(line.strip() + "\n" for line in code.splitlines())


def false_excerpts(path: Path, examples: list[str]) -> Iterator[str]:
    text = path.read_text("utf-8")
    for block in FENCE.finditer(text):
        if block[1] in ("cpp", "c", "fortran") and not any(unindented(block[2]) in code for code in examples):
            line = text.count("\n", 0, block.start()) + 1
            yield f"the code at line {line} is in no file of examples/"


def faults(generated: dict[Path, str]) -> Iterator[tuple[Path, str]]:
    for path, text in generated.items():
        if not path.exists() or path.read_text("utf-8") != text:
            yield path, "it is stale; run scripts/manual.py without --check"
    files = [path for path in (ROOT / "examples").rglob("*") if path.is_file()]
    examples = [unindented(path.read_text("utf-8", errors="replace")) for path in files]
    for path in [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]:
        yield from ((path, fault) for fault in broken_links(path))
        if path not in generated:
            yield from ((path, fault) for fault in false_excerpts(path, examples))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("krait", metavar="KRAIT", help="the krait command, for its -help")
    parser.add_argument("--check", action="store_true", help="only report stale pages, broken links and false excerpts")
    arguments = parser.parse_args()
    try:
        generated = {
            DOCS / "options.md": options_page(arguments.krait),
            DOCS / "petsc-options.md": petsc_names_page(),
            DOCS / "reference.md": cpp_page(),
            DOCS / "reference-c.md": c_page(),
        }
    except (OSError, subprocess.CalledProcessError) as error:
        parser.error(str(error))
    if not arguments.check:
        for path, text in generated.items():
            path.write_text(text, "utf-8")
        return 0
    found = list(faults(generated))
    for path, fault in found:
        print(f"{path.relative_to(ROOT)}: {fault}", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
